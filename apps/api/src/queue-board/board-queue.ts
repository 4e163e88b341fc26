import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';

type Job = NonNullable<Awaited<ReturnType<BullMQAdapter['getJob']>>>;

// The full-width percent sign.
const PERCENT = '％';

/**
 * bull-board's router decodes a job's id twice, so it cannot open one with a percent sign, as in
 * `tenant%3A42`. This shows ids with the colons of their runs, and with a lookalike for that sign.
 */
export class BoardQueue extends BullMQAdapter {
  override async getJobs(...range: Parameters<BullMQAdapter['getJobs']>): Promise<Job[]> {
    return (await super.getJobs(...range)).map(withShownId);
  }

  override async getJob(shown: string): Promise<Job | undefined> {
    for (const id of idsShownAs(shown)) {
      const job = await super.getJob(id);
      if (job) return withShownId(job);
    }
    return undefined;
  }

  override async getJobLogs(shown: string): Promise<string[]> {
    return super.getJobLogs((await this.getJob(shown))?.id ?? shown);
  }
}

function withShownId(job: Job): Job {
  const json = job.toJSON();
  const id = json.id?.replaceAll('%3A', ':').replaceAll('%', PERCENT);
  return Object.assign(job, { toJSON: () => ({ ...json, id }) });
}

/** A foreign job's id may have real colons. */
function idsShownAs(shown: string): Set<string> {
  const plain = shown.replaceAll(PERCENT, '%');
  return new Set([shown, plain, shown.replaceAll(':', '%3A'), plain.replaceAll(':', '%3A')]);
}
