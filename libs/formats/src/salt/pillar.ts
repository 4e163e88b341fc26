import { type FieldPath, invalid, toStoredPayload } from '#core';
import { Draft, orRefusal, type Reading, remarks } from '../reading.js';
import { Setting } from '../setting.js';
import type { Source } from '../sources.js';
import { mentionsTemplate, UNRENDERED } from '../template.js';
import { readFilters } from './filters.js';
import { readRule } from './rule.js';

// Directly under `schedule:`, these are settings for all jobs.
const SHARED = ['enabled', 'splay', 'skip_during_range', 'skip_function'];

// Salt neither retries a job nor makes up for one that it missed.
const DEFAULTS = { backoffLimit: 0, catchUpWindowSeconds: 60 };

const isText = (path: FieldPath): boolean =>
  path.length === 3 && ['name', 'once', 'once_fmt'].includes(String(path[2]));

/** Reads `schedule:` in a Salt pillar, or in a minion's or master's configuration. */
export function readSalt(sources: Source[]): Reading[] {
  return sources.flatMap((source) =>
    orRefusal(source, () => {
      const roots = source.documents
        .filter(({ keys }) => keys.includes('schedule') || keys.join() === 'local')
        .map((one) => new Setting(one.read({ isText, yesAndNo: true }), [], one.lineOf))
        .map((root) => (root.has('schedule') ? root : root.get('local')));
      if (roots.length === 0)
        throw invalid(
          'there is no "schedule:" at the top; for states, pass the output of "salt-call schedule.list"',
        );
      return roots.flatMap((root) => readSchedule(source, root));
    }),
  );
}

function readSchedule(source: Source, root: Setting): Reading[] {
  const all = root.get('schedule');
  // Caught half written, it would otherwise prune every job.
  if (!all.given) throw all.refusal('this is empty; for no jobs, write "schedule: {}"');
  const jobs = all.keys
    .filter((key) => !SHARED.includes(key))
    .flatMap((key) =>
      all.get(key).translate(source, (job) => readJob(key, job, all, root.get('whens'))),
    );
  if (/^#!.*gpg/.test(source.text))
    all.notice('encrypted values are not decrypted; render the file first');
  const stand = all.get('skip_function');
  if (stand.given) stand.notice('this is not honoured; a skipped tick is recorded in the ledger');
  return [remarks(source, root.noticed), ...jobs];
}

function readJob(key: string, job: Setting, all: Setting, whens: Setting): Draft[] {
  if (/^__(mine_interval|master_alive|master_failback)/.test(key)) {
    job.notice("this is one of Salt's own jobs, so it is left out");
    return [];
  }
  if (mentionsTemplate(key)) throw job.refusal(UNRENDERED);
  const inherited = (name: string): Setting => (job.get(name).given ? job : all).get(name);
  const draft = new Draft('schedules', job.get('name').text() ?? key, job);
  readRule(draft, job, whens);
  readFilters(draft, job, inherited('skip_during_range'));
  readSplay(draft, inherited('splay'));
  readWork(draft, job);
  job.allow({ return_job: true, saved: true, run_after_skip_range: false, persist: true });

  const start = job.get('run_on_start');
  if (start.flag()) {
    draft.set({ runOnStart: true });
    start.notice(
      'this runs once, when the schedule is first applied; Salt runs it each time it starts',
    );
  }

  const [most, dryRun] = [job.get('maxrunning'), job.get('dry_run')];
  const limited = job.get('jid_include').flag() !== false;
  const overlaps = (most.number() ?? 1) > 1;
  if (limited && overlaps)
    most.notice('the only limit here is 1, so any number of these runs may overlap');
  draft.set({ concurrencyPolicy: limited && !overlaps ? 'Skip' : 'Allow', ...DEFAULTS });

  const off = [job.get('enabled'), all.get('enabled')].some((enabled) => enabled.flag() === false);
  if (off || dryRun.flag()) {
    draft.set({ suspend: true });
    (off ? job.get('enabled') : dryRun).notice(
      'this schedule is imported suspended, so its ticks are skipped',
    );
  }
  return [draft];
}

function readSplay(draft: Draft, splay: Setting): void {
  if (splay.isMap)
    draft.set(
      { jitterSeconds: { min: splay.get('start').number() ?? 0, max: splay.get('end').number() } },
      splay,
    );
  else if (splay.number())
    draft.set(
      { jitterSeconds: { min: Math.min(1, splay.number() ?? 1), max: splay.number() } },
      splay,
    );
}

function readWork(draft: Draft, job: Setting): void {
  const [args, kwargs] = [job.get('args', 'job_args'), job.get('kwargs', 'job_kwargs')];
  const listed = !args.given || Array.isArray(args.value);
  if (!listed) args.notice('Salt expects a list here; this is read as one argument');
  if (kwargs.given && !kwargs.isMap) throw kwargs.refusal('expected a map');
  const payload = { args: listed ? (args.value ?? []) : [args.value], kwargs: kwargs.value ?? {} };
  const name = job.get('function', 'func', 'fun');
  draft.set({ job: name.word() }, name).set({ payload }, args.given ? args : kwargs);
  const templated = [args, kwargs].find((one) =>
    one.check(() => mentionsTemplate(JSON.stringify(toStoredPayload(one.value) ?? ''))),
  );
  templated?.notice(
    'the braces in this are kept as text; if Salt renders them, render the file first',
  );
}
