import {
  type BullMqJob,
  collect,
  END_OF_TIME,
  invalid,
  is,
  type MovedJob,
  optionFields,
  type Problem,
  timeOfDelayedScore,
} from '#core';
import {
  type BullMqTarget,
  jobNameOf,
  noticesOf,
  parseOptions,
  payloadOf,
  runOptionsOf,
} from './options.js';

export interface JobReading {
  /** Absent if the job cannot move, and the notices then say why. */
  run?: MovedJob;
  notices: Problem[];
}

const runOptions = is.strict(optionFields);

/** The run that a job becomes. Only a delayed job has a score. */
export function readBullMqJob(
  job: BullMqJob,
  score: string | undefined,
  target: BullMqTarget,
): JobReading {
  const problems: Problem[] = [];
  return (
    collect(problems, [], () => translate(job, score, target)) ?? {
      notices: problems.slice(0, 1).map(({ path, message }) => ({ path, message })),
    }
  );
}

function translate(job: BullMqJob, score: string | undefined, target: BullMqTarget): JobReading {
  if (job.name === undefined) throw invalid('BullMQ lists it, but has no record of it');
  const options = parseOptions(job.opts);
  const made = Number(job.atm ?? job.attemptsMade) || 0;
  // One that has made an attempt has also added its successor.
  if ((options.get('repeat').settle().given || job.rjk !== undefined) && made === 0)
    throw invalid("it is a scheduler's next job, whose place the schedule takes");
  if (job.parentKey !== undefined || job.hasChildren) throw invalid('it is part of a flow');
  if (job.defa !== undefined) throw invalid('BullMQ is about to fail it');
  if (job.hasFollowUp) throw invalid('BullMQ keeps a deduplicated job that is to follow it');

  // Its place in the queue has this effect already.
  options.get('lifo');
  const labels: Record<string, string> = { movedFrom: 'bullmq' };
  if (options.get('jobId').given && !options.get('repeat').given) {
    labels.bullmqJobId = job.id.slice(0, 1000).toWellFormed();
    options.get('jobId').notice('this no longer keeps other jobs out, and becomes a label');
  }
  const added = Number(job.timestamp) + (Number(options.get('delay').value) || 0);
  const at = score === undefined ? added : timeOfDelayedScore(score);
  if (!(at >= 0 && at < END_OF_TIME)) throw invalid('its due time is out of range');

  const given = { queue: target.queue, ...runOptionsOf(options, job.priority, made), labels };
  const run = {
    job: jobNameOf(job.name, target),
    payload: payloadOf(job.data, job.tooLarge),
    options: is.parse(runOptions, given),
    at: Math.ceil(at),
    isDue: score === undefined,
  };
  return { run, notices: noticesOf(options) };
}
