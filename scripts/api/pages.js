// The pages of the API reference. A name goes to the last page whose `source` matches its file.
export const PAGES = [
  {
    file: 'ledger.md',
    title: 'Connection and errors',
    about: 'Connect to a ledger, enqueue runs, start producers and workers, and handle errors.',
    source: /./,
  },
  {
    file: 'jobs.md',
    title: 'Jobs, handlers and workers',
    about: 'Define a job, write its handler, and set the options of its runs and of a worker.',
    source: /\/(definitions|worker)\/|\/(handler|middleware|non-retryable|retry-after|typing)\.ts/,
  },
  {
    file: 'schedules.md',
    title: 'Schedules and ticks',
    about: 'Define, apply, read, pause and backfill schedules, and compute their ticks.',
    source: /\/(schedules|ticks|time|cron)[/.]|\/(schedule|next-ticks|http|secret|connected)\.ts/,
  },
  {
    file: 'calendars.md',
    title: 'Calendars and windows',
    about: 'Define the days and spans of time that schedules refer to, and read windows.',
    source: /\/(calendars|windows)[/.]/,
  },
  {
    file: 'runs.md',
    title: 'Runs and attempts',
    about: 'Read, await, cancel and retry runs, and set the options of `enqueue`.',
    source: /\/runs[/.]|\/(run|history|work)\.ts/,
  },
  {
    file: 'steps.md',
    title: 'Steps, messages and children',
    about:
      'The types of `run.step`, `sleep`, `receive` and `children`, and of reading steps and sending messages.',
    source: /\/steps\/|\/(step|send)\.ts/,
  },
  {
    file: 'queues.md',
    title: 'Queues and groups',
    about: 'List, pause and limit queues, and the groups that take turns in them.',
    source: /\/(queues|groups)\.ts/,
  },
  {
    file: 'monitoring.md',
    title: 'Monitoring and diagnosis',
    about: 'The options and results of `explain`, `doctor`, `overview`, alerts and metrics.',
    source: /\/(operations|explain|overruns)[/.]/,
  },
  {
    file: 'statistics.md',
    title: 'Statistics',
    about: "Read each job's outcomes, durations and lateness over time.",
    source: /\/(jobs|stats|tally|failures)\.ts/,
  },
  {
    file: 'nestjs.md',
    title: 'NestJS',
    about: 'The module, its decorators and its health indicator.',
    source: /libs\/nestjs\//,
  },
  {
    file: 'testing.md',
    title: 'Testing',
    about: 'A ledger whose clock moves only when a test tells it to.',
    source: /libs\/testing\//,
  },
];
