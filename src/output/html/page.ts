// One page that needs no network. All but the list of findings can be read without scripts.
import { createHash } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import { formatKubeVersion } from '../../kube/version.ts';
import { readinessOf } from '../readiness.ts';
import type { Report } from '../report.ts';
import { scopeLines } from '../summary.ts';
import { chart } from './chart.ts';
import { findingList } from './list.ts';
import { exceptions, unchecked } from './loose-ends.ts';
import { amount, Markup, markup } from './markup.ts';
import { SCRIPT } from './script.ts';
import { STYLE } from './style.ts';
import { figures, verdict } from './verdict.ts';

const allowed = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function renderHtml(report: Report): string {
  const { cluster, files = [], versions, findings, now = Date.now() } = report;
  const readiness = readinessOf(report);
  const subject = cluster ?? amount(files.length, 'file');
  const facts = [
    versions.cluster !== undefined && `Kubernetes ${formatKubeVersion(versions.cluster)}`,
    ...scopeLines(report),
    `${new Date(now).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
  ];
  const policy = `default-src 'none'; img-src data:; style-src ${allowed(STYLE)}; script-src ${allowed(SCRIPT)}`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${subject}: ${readiness.headline}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header>
<p class="brand">Toerail</p>
<p class="facts"><strong>${subject}</strong>${facts.map((fact) => fact && markup`<span>${fact}</span>`)}</p>
${findings.length > 0 && markup`<a class="skip" href="#findings">Go to the findings</a>`}
</header>
<main>
${verdict(readiness, report)}
${figures(report)}
${findings.length > 0 && chart(findings)}
<div class="pair">${exceptions(report, now)}${unchecked(report, readiness.doubts)}</div>
${findings.length > 0 && findingList(report)}
</main>
<footer>Toerail ${manifest.version}. <code>toerail explain RULE</code> says why a rule exists.</footer>
${findings.length > 0 && markup`<script>${new Markup(SCRIPT)}</script>`}
</body>
</html>
`.text;
}
