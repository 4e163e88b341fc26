import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { like, read, ticks } from './read.js';

const pod = (container = {}, more = {}) => ({
  template: {
    spec: { containers: [{ name: 'c', image: 'i', command: ['work'], ...container }], ...more },
  },
});
const job = (spec = pod(), metadata = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'a', ...metadata },
  spec,
});
const cronJob = (spec = {}, more = {}) => ({
  ...job({ schedule: '0 * * * *', jobTemplate: { spec: pod() }, ...spec }),
  kind: 'CronJob',
  ...more,
});
const yaml = (...documents) => documents.map((one) => stringify(one)).join('---\n');

const PLAIN = {
  cron: '0 * * * *',
  dst: 'wall-clock',
  concurrencyPolicy: 'Allow',
  successfulJobsHistoryLimit: 3,
  failedJobsHistoryLimit: 1,
  command: ['work'],
};

describe('a CronJob keeps its defaults', () => {
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'a' },
    spec: { port: 1e20 },
  };
  const { kind, apiVersion, ...bare } = cronJob();
  test.each([
    ['alone', yaml(cronJob())],
    ['in v1beta1', yaml(cronJob({}, { apiVersion: 'batch/v1beta1' }))],
    [
      'as a ScheduledJob',
      yaml(cronJob({}, { apiVersion: 'batch/v2alpha1', kind: 'ScheduledJob' })),
    ],
    [
      'among other kinds',
      `---\n${yaml(service, cronJob(), { ...job(), apiVersion: 'batch.volcano.sh/v1' })}---\n`,
    ],
    ['in a List', yaml({ kind: 'List', items: [cronJob({}, { status: { active: [] } })] })],
    [
      'in a typed list, as JSON',
      JSON.stringify({ apiVersion, kind: `${kind}List`, items: [bare] }),
    ],
    ['in a JSON array', JSON.stringify([cronJob()])],
    [
      'in the default namespace',
      yaml(cronJob({}, { metadata: { name: 'a', namespace: 'default' } })),
    ],
    ['with "suspend: no"', yaml(cronJob({ suspend: false })).replace('false', 'no')],
    ['with CRLF', yaml(cronJob()).replaceAll('\n', '\r\n')],
  ])('%s', async (_, text) => {
    expect((await read(text)).schedules).toEqual({ a: PLAIN });
  });
});

test('every field of a Job and its pod is carried over', async () => {
  const spec = {
    activeDeadlineSeconds: 10,
    backoffLimit: 4,
    completions: 5,
    parallelism: 2,
    completionMode: 'Indexed',
    ttlSecondsAfterFinished: 120,
    podFailurePolicy: {
      rules: [
        { action: 'FailJob', onExitCodes: { containerName: 'c', operator: 'In', values: [42] } },
      ],
    },
    ...pod(
      {
        args: [8080],
        workingDir: '/srv',
        env: [{ name: 'N', value: '1' }],
        resources: { requests: { cpu: '250m' }, limits: { memory: '1288490188800m' } },
      },
      {
        activeDeadlineSeconds: 3,
        terminationGracePeriodSeconds: 0,
        restartPolicy: 'Never',
        dnsPolicy: 'ClusterFirst',
        securityContext: {},
      },
    ),
  };
  const { jobs, notices } = await read(
    yaml(job(spec, { namespace: 'ops', labels: { team: 'x' } })),
  );
  expect(jobs).toEqual({
    'ops/a': {
      activeDeadlineSeconds: 10,
      backoffLimit: 4,
      completions: 5,
      parallelism: 2,
      completionMode: 'Indexed',
      ttlSecondsAfterFinished: 120,
      failurePolicy: {
        rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [42] } }],
      },
      attemptTimeoutSeconds: 3,
      terminationGracePeriodSeconds: 0,
      labels: { team: 'x' },
      command: ['work', '8080'],
      workingDir: '/srv',
      env: { N: '1' },
      resources: { requests: { cpu: '250m' }, limits: { memory: 1288490189 } },
    },
  });
  expect(notices).toEqual(like(/image: images are not run/));
});

test('a pod that cannot be a command becomes a job, with the sum of its requests', async () => {
  const container = (cpu) => ({ command: ['x'], resources: { requests: { cpu } } });
  const several = await read(
    yaml(job({ template: { spec: { containers: [container(1), container('500m')] } } })),
  );
  expect(several.jobs.a).toEqual({
    job: 'a',
    payload: { containers: [{ command: ['x'] }, { command: ['x'] }] },
    resources: { requests: { cpu: '1500m' } },
  });
  expect((await read(yaml(job(pod({ command: undefined, args: ['y'] }))))).jobs.a.job).toBe('a');
  expect((await read(yaml(job(pod({}, { initContainers: [{ name: 'i' }] }))))).jobs.a.job).toBe(
    'a',
  );
});

describe('$(VAR)', () => {
  const secret = (name, more) => ({
    name,
    valueFrom: { secretKeyRef: { name: 's', key: 'k', ...more } },
  });
  const translate = async (container, spec) =>
    (await read(yaml(job({ ...pod(container), ...spec })))).jobs.a;

  test('is filled in as Kubernetes does', async () => {
    const env = [
      { name: 'A', value: '$(B)1' },
      { name: 'B', value: '$(A)2' },
    ];
    expect(
      await translate({ env, args: ['$(B)', '$(C)', '$$(A)', '$$', '$A ${A}', '{{ .x }}'] }),
    ).toEqual({
      env: { A: '$(B)1', B: '$(B)12' },
      command: ['work', '$(B)12', '$(C)', '$(A)', '$', '$A ${A}', '{{ .x }}'],
    });
  });

  test('takes secrets and the index at run time, and keeps all else as text', async () => {
    const script = 'printf "%s|" "$URL" "$@"';
    const { command, env } = await translate(
      {
        env: [
          secret('PASS'),
          secret('MAYBE', { optional: true }),
          { name: 'URL', value: 'u:$(PASS)@h' },
        ],
        command: [
          'sh',
          '-c',
          script,
          'sh',
          "it's `$(PASS)`",
          '$(JOB_COMPLETION_INDEX)',
          '$(MAYBE)',
          '',
        ],
      },
      { completionMode: 'Indexed' },
    );
    expect(env).toEqual({ PASS: { fromEnv: 'PASS' } });
    const variables = { PATH: process.env.PATH, PASS: '"; $(id) *', JOB_COMPLETION_INDEX: '3' };
    expect(execFileSync('/bin/sh', ['-c', command], { env: variables, encoding: 'utf8' })).toBe(
      'u:"; $(id) *@h|it\'s `"; $(id) *`|3|$(MAYBE)||',
    );
  });

  test('that doubles itself is refused', async () => {
    const env = Array.from({ length: 60 }, (_, n) => ({
      name: `V${n}`,
      value: `$(V${n - 1})$(V${n - 1})`,
    }));
    expect((await read(yaml(job(pod({ env }))))).problems).toEqual(like(/more than 1 MiB/));
  });
});

test.each([
  ['CronJob', '0 0 */2 * 1', ['01-05T00:00', '01-07T00:00']],
  ['CronJob', '0 0 */1 * 1', ['01-11T00:00', '01-18T00:00']],
  ['TZCronJob', '0 0 */2 * 1', ['01-11T00:00', '01-25T00:00']],
  ['CronJob', 'CRON_TZ=Asia/Tokyo 0 10 * * ?', ['01-04T01:00', '01-05T01:00']],
])('a %s reads %s as its controller does', async (kind, schedule, want) => {
  const { schedules } = await read(yaml(cronJob({ schedule }, { kind, apiVersion: undefined })));
  expect(ticks(schedules.a, 2)).toEqual(want);
});

test('a time that a clock change swallows does not fire, as in Kubernetes', async () => {
  const { schedules } = await read(yaml(cronJob({ schedule: '30 2 * * *' })), {
    timeZone: 'America/New_York',
  });
  expect(ticks(schedules.a, 1, '2027-03-13T12:00Z')).toEqual(['03-15T06:30']);
});

test.each(['timezone', 'timeZone'])('a TZCronJob takes its zone from %s', async (key) => {
  const manifest = cronJob(
    { [key]: 'Asia/Tokyo' },
    { kind: 'TZCronJob', apiVersion: 'cronjobber.hidde.co/v1alpha1' },
  );
  expect((await read(yaml(manifest), { timeZone: 'Europe/Rome' })).schedules.a.timeZone).toBe(
    'Asia/Tokyo',
  );
});

test.each([
  [cronJob({ suspend: true }), /^f:\d+: spec.suspend: .*imported suspended/],
  [cronJob({ schedule: '0 9 * * *' }), /^f:6: spec.schedule: no zone is named.*--tz$/],
  [cronJob({ concurencyPolicy: 'Forbid' }), /not honoured; did you mean "concurrencyPolicy"/],
  [cronJob({ concurrencyPolicy: 'Replace' }), /Kubernetes does not wait/],
  [
    job(pod({}, { volumes: [{ name: 'v' }] })),
    /^f:13: spec.template.spec.volumes: this is not honoured$/,
  ],
  [job({ ...pod(), parallelism: 3 }), /all 3 must succeed/],
  [
    job({ ...pod(), podFailurePolicy: { rules: [{ action: 'Ignore', onPodConditions: [{}] }] } }),
    /only rules on exit codes/,
  ],
  [job({ ...pod(), completions: 4, backoffLimitPerIndex: 2 }), /one budget here, of 8/],
  [{ ...job(), status: { startTime: '2026-01-01T00:00:00Z' } }, /already run in its cluster/],
])('notice %#', async (manifest, want) => {
  expect((await read(yaml(manifest))).notices).toContainEqual(expect.stringMatching(want));
  expect((await read(yaml(manifest), { strict: true })).problems).toContainEqual(
    expect.stringMatching(want),
  );
});

test.each([
  ['that a CronJob made', job(pod(), { ownerReferences: [{ kind: 'CronJob', name: 'b' }] })],
  ['that is suspended', job({ ...pod(), suspend: true })],
  ['with a parallelism of 0', job({ ...pod(), parallelism: 0 })],
])('a Job %s is not run', async (_, manifest) => {
  expect(await read(yaml(manifest))).toEqual({
    schedules: {},
    notices: expect.arrayContaining(like(/left out/)),
  });
});

test.each([
  [yaml(cronJob({ schedule: '61 * * * *' })), /^f:6: spec.schedule: "61" is not valid/],
  [yaml(cronJob({ schedule: '0 0 9 * * *' })), /^f:6: spec.schedule: expected five fields/],
  [yaml(cronJob()).replace('0 *', '*/5 *'), /^f:6: schedule: .*in quotes/],
  [yaml(cronJob()).replace('schedule', 'shedule'), /is "shedule" meant for it/],
  [yaml(cronJob({ timezone: 'Asia/Tokyo' })), /spec.timezone: .*write "timeZone"/],
  [yaml(cronJob({ timeZone: 'Mars/Base' })), /spec.timeZone: unknown time zone/],
  [yaml(cronJob({ jobTemplate: undefined })), /spec.jobTemplate: expected a map, got nothing/],
  [yaml(cronJob(), cronJob()), /metadata.name: duplicate name, first used at f:4/],
  [yaml(cronJob()).replace('name: a', 'name: {{ .Release.Name }}'), /^f:4: .*unrendered template/],
  [`{{- if .Values.on }}\n${yaml(cronJob())}{{- end }}\n`, /^f:1: .*unrendered template/],
  [yaml(cronJob({ schedule: '{{ .Values.schedule }}' })), /^f:6: .*unrendered template/],
])('refusal %#', async (text, want) => {
  expect((await read(text)).problems).toEqual(like(want));
});
