// How long it takes to find out that a rule can never fire. Each is asked once, with cold caches.
import { nextTicks } from 'cronledger';

const calendars = { always: { weekdays: ['mon-sun'] }, weekend: { weekdays: ['sat', 'sun'] } };
const RULES = [
  { cron: '0 0 31 2 *', timeZone: 'Europe/Paris' },
  { cron: '* * * * * *', timeZone: 'Europe/Rome', except: [{ calendar: 'always' }] },
  { cron: '0 9 * * SAT', timeZone: 'Europe/London', except: [{ calendar: 'weekend' }] },
  { every: '1s', timeZone: 'Europe/Oslo', only: ['09:00-10:00'], except: ['08:00-11:00'] },
  { cron: '0 12 * * *', timeZone: 'Europe/Riga', only: ['22:00-02:00'], onExcluded: 'next' },
  { cron: '30 2 * 3 0#2', timeZone: 'America/New_York', dst: 'wall-clock' },
];

// The first use of any zone loads the runtime's data.
nextTicks({ cron: '@daily', timeZone: 'Asia/Tokyo' });
for (const rule of RULES) {
  const start = performance.now();
  const { length } = nextTicks(rule, { calendars });
  console.log(
    `${(performance.now() - start).toFixed(0).padStart(4)} ms, ${length} ticks: ${JSON.stringify(rule)}`,
  );
}
