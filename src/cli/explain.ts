import { type Command, Option } from 'commander';
import type { ExplainOptions } from '../explain/explain.ts';
import { addClusterOptions, addPolicyOption } from './setting-options.ts';

const EXAMPLES = `
Examples:
  toerail explain
  toerail explain pod-security
  toerail explain --cluster
  toerail explain custom/no-latest --policy team.yaml`;

export function addExplainCommand(program: Command): void {
  const command = program
    .command('explain')
    .description('list the rules, explain one, or show the policy in force and where each setting came from')
    .argument('[rule]', "a rule's id")
    .addOption(new Option('--cluster', "read the policies of the kubeconfig's cluster").conflicts('policy'))
    .option('-n, --namespace <name>', "Toerail's namespace (default: the one that its webhooks call)")
    .addHelpText('after', EXAMPLES);
  addClusterOptions(addPolicyOption(command)).action(
    async (rule: string | undefined, options: ExplainOptions) => {
      const { explain } = await import('../explain/explain.ts');
      const { text, notices } = await explain(rule, options);
      for (const notice of notices) process.stderr.write(`toerail: ${notice}\n`);
      process.stdout.write(text);
    },
  );
}
