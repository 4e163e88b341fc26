// How long `cronledger validate` takes on one large file, start-up included.
import { execFileSync } from 'node:child_process';
import { percentile } from './harness.js';

const rule = (n) => `${n % 60} ${Math.floor(n / 60) % 24} * * ${n % 7}`;
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('');

const FILES = {
  native: (count) =>
    'schedules:\n' +
    lines(
      count,
      (n) =>
        `  s${n}:\n    cron: "${rule(n)}"\n    timeZone: Europe/London\n    job: work\n    payload: { n: ${n} }\n`,
    ),
  crontab: (count) => lines(count, (n) => `${rule(n)} /opt/work.sh ${n}\n`),
  salt: (count) =>
    'schedule:\n' +
    lines(
      count,
      (n) => `  s${n}:\n    cron: "${rule(n)}"\n    function: work.do\n    args: [${n}]\n`,
    ),
  kubernetes: (count) =>
    lines(
      count,
      (n) => `---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: s${n}
spec:
  schedule: "${rule(n)}"
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - command: [work]
`,
    ),
};

function seconds(input) {
  const times = Array.from({ length: Number(process.env.ROUNDS ?? 3) }, () => {
    const start = performance.now();
    execFileSync(process.execPath, ['dist/apps/cli/src/main.js', 'validate', '-'], {
      input,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    return (performance.now() - start) / 1000;
  });
  return percentile(times, 0.5);
}

for (const [format, file] of Object.entries(FILES)) {
  if (process.argv.length > 2 && !process.argv.includes(format)) continue;
  // 100,000 manifests are past the limit on a file's size.
  const counts = format === 'kubernetes' ? [1000, 10_000] : [10_000, 100_000];
  const [few, many] = counts.map((count) => seconds(file(count)));
  console.log(
    `${format}: ${counts[0]} in ${few.toFixed(2)} s, ${counts[1]} in ${many.toFixed(2)} s (${(many / few).toFixed(1)}×)`,
  );
}
