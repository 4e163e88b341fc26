import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.js';

const promtool = (args, input) => execFileSync('promtool', args, { input, encoding: 'utf8' });

test('the example rules fire when they should, and on metrics that every kind of process has', async () => {
  expect(promtool(['test', 'rules', 'examples/prometheus/rules.test.yaml'])).toContain('SUCCESS');
  const { start } = await cluster();
  const processes = [
    start('producer', '--port', '0'),
    start('worker', '--allow-http', '--port', '0'),
    start('api', '--port', '0'),
  ];
  for (const one of processes) {
    const { url } = await one.logged(/^serving|^answering/);
    await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(200);
    const text = await (await fetch(`${url}/metrics`)).text();
    promtool(['check', 'metrics'], text);
    for (const name of readFileSync('examples/prometheus/rules.yaml', 'utf8').match(
      /cronledger_\w+/g,
    ))
      expect(text).toContain(`\n${name}`);
  }
});
