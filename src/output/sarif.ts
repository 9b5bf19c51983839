// SARIF 2.1.0, as code scanning services take it.
import { createHash } from 'node:crypto';
import manifest from '../../package.json' with { type: 'json' };
import { RULES } from '../rules/index.ts';
import { describeFinding, describeObject, type Place, type PlacedFinding, type Report } from './report.ts';
import { repositoryPath } from './repository-path.ts';
import { skippedLines, undecidedLines } from './summary.ts';

const LEVELS = { deny: 'error', warn: 'warning', audit: 'note', off: 'none' } as const;

export function renderSarif(report: Report): string {
  const { findings, errors = [], notices = [] } = report;
  const ids = [...new Set(findings.map(({ rule }) => rule))];
  const notes = [
    ...notices,
    ...undecidedLines(report).map((line) => `undecided: ${line}`),
    ...skippedLines(report).map((line) => `skipped ${line}`),
  ];
  const toolExecutionNotifications = [
    ...errors.map((error) => ({
      level: 'error',
      message: { text: error.message },
      locations: error.file === undefined ? undefined : [{ physicalLocation: physicalLocation(error) }],
    })),
    ...notes.map((text) => ({ level: 'note', message: { text } })),
  ];
  const run = {
    tool: { driver: { name: 'toerail', version: manifest.version, rules: ids.map(describeRule) } },
    invocations: [{ executionSuccessful: errors.length === 0, toolExecutionNotifications }],
    results: findings.map((finding) => resultOf(finding, ids.indexOf(finding.rule))),
  };
  const $schema = 'https://json.schemastore.org/sarif-2.1.0.json';
  return `${JSON.stringify({ $schema, version: '2.1.0', runs: [run] }, null, 2)}\n`;
}

/** A policy's own rules and scan's diagnoses have no declaration to quote. */
function describeRule(id: string): object {
  const rule = RULES.find((candidate) => candidate.id === id);
  if (!rule) return { id };
  return {
    id,
    shortDescription: { text: rule.summary },
    fullDescription: { text: rule.summary },
    help: { text: rule.explanation, markdown: rule.explanation },
    defaultConfiguration: { level: LEVELS[rule.defaultAction] },
  };
}

function resultOf(finding: PlacedFinding, ruleIndex: number): object {
  const { rule, action, object, path, file, exception } = finding;
  const name = describeObject(object);
  return {
    ruleId: rule,
    ruleIndex,
    level: LEVELS[action],
    message: { text: describeFinding(finding) },
    locations: [
      {
        physicalLocation: file === undefined ? undefined : physicalLocation(finding),
        logicalLocations: [{ fullyQualifiedName: name, kind: 'resource' }],
      },
    ],
    // Without the line, so that an alert survives the edits above it.
    partialFingerprints: {
      'toerail/v1': createHash('sha256').update(`${rule} ${name} ${path}`).digest('hex'),
    },
    suppressions: exception && [{ kind: 'external', justification: exception.reason }],
  };
}

function physicalLocation({ file, line }: Place): object {
  const uri = (repositoryPath(file) ?? 'stdin').split('/').map(encodeURIComponent).join('/');
  return { artifactLocation: { uri }, region: line === undefined ? undefined : { startLine: line } };
}
