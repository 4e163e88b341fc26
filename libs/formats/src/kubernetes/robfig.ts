// Kubernetes, KEDA, Kubeless and cronjobber all read cron with the Go library robfig/cron.
import type { Setting } from '../setting.js';

/** Which list items make a day field a wildcard. Version 3 stopped counting a step above 1. */
const WILDCARD = { 1: /^[*?]/, 3: /^[*?](\/0*1)?$/ };

export interface RobfigRule {
  cron: string;
  dayMatch: 'all' | undefined;
}

/** With a wildcard in either day field both must match, and otherwise either is enough. */
export function readRobfig(setting: Setting, version: 1 | 3 = 3): RobfigRule {
  const words = setting.word().split(/\s+/);
  const fields = /^(CRON_)?TZ=/i.test(words[0] ?? '') ? words.slice(1) : words;
  if (/^@every$/i.test(fields[0] ?? ''))
    setting.notice('the interval is counted from when this is first applied here');
  if (!fields[0]?.startsWith('@') && fields.length !== 5)
    throw setting.refusal(
      `expected five fields (minute, hour, day of month, month, weekday), got ${fields.length}`,
    );
  const days = [fields[2] ?? '*', fields[4] ?? '*'];
  const wild = days.some((field) => field.split(',').some((item) => WILDCARD[version].test(item)));
  const matters = !days.some((field) => field === '*' || field === '?');
  return { cron: words.join(' '), dayMatch: wild && matters ? 'all' : undefined };
}
