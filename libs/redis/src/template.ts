import { describeWork, kindOf, type Template, type Work, type WorkKind } from '#core';
import { decodeRecord } from './stored-json.js';

const MAX_SUMMARY = 200;

/** See Template in model/run.lua. */
export interface EncodedTemplate extends Omit<Template, 'work'> {
  job?: string;
  kind?: WorkKind;
  summary?: string;
  work: string;
}

/** Scripts never decode the work: Lua's JSON would round its numbers and lose empty lists. */
export function encodeTemplate(template: Template): EncodedTemplate {
  const { work } = template;
  if (!('job' in work))
    return {
      ...template,
      kind: kindOf(work),
      summary: describeWork(work).slice(0, MAX_SUMMARY),
      work: JSON.stringify(work),
    };
  // In this order, for the script to find the payload that the BullMQ job shows.
  const { job, payload } = work;
  return { job, ...template, work: JSON.stringify({ job, payload }) };
}

/** Nothing if it is not JSON, which the data of a foreign job need not be. */
export function decodeWork(json: string): Work | undefined {
  const work = decodeRecord(json);
  return work && namesWork(work) ? work : undefined;
}

export function namesWork(record: object): record is Work {
  return 'job' in record || 'command' in record || 'http' in record;
}
