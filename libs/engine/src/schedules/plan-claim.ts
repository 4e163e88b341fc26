import { type Logger, LOOKAHEAD, messageOf, SECOND } from '#core';
import type { Claim, Production, StoredSchedule } from '#redis';
import { planFor } from './rule.js';

// One pass is kept well inside the producer's lease, however far behind the schedules are.
const STEPS_PER_PASS = 2000;
const PLANNING_MS = 250;

const HALTED_RETRY_MS = 5 * SECOND;

/** Plans as many of the claimed schedules as fit in one pass. */
export function planClaim({ schedules, now, burstAt }: Claim, logger: Logger): Production[] {
  const stopAt = performance.now() + PLANNING_MS;
  const plans: Production[] = [];
  let steps = 0;
  for (const schedule of schedules) {
    const production = planOne(schedule, now, burstAt, logger);
    plans.push(production);
    steps += 'plan' in production ? production.plan.steps.length : 0;
    if (steps >= STEPS_PER_PASS || performance.now() >= stopAt) break;
  }
  return plans;
}

function planOne(
  schedule: StoredSchedule,
  now: number,
  burstAt: number | undefined,
  logger: Logger,
): Production {
  const { name, revision } = schedule;
  try {
    const { plan, template } = planFor(schedule, now, (burstAt ?? now) + LOOKAHEAD);
    // A skip cannot be recorded early. Such a schedule leaves the burst, or it would come back at once.
    if (burstAt !== undefined && plan.wakeAt === burstAt) plan.wakeAt++;
    return { name, revision, plan, template };
  } catch (error) {
    // Guessing a zone would fire at the wrong time. The cursor stays, so catch-up follows later.
    const halted = messageOf(error);
    if (halted !== schedule.halted) logger.error({ schedule: name }, `halted: ${halted}`);
    return { name, revision, halted, retryAt: now + HALTED_RETRY_MS };
  }
}
