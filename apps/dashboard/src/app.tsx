import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useLive } from './api.js';
import { GraphPage } from './pages/graph.js';
import { GroupPage } from './pages/group.js';
import { JobPage } from './pages/job.js';
import { JobsPage } from './pages/jobs.js';
import { OverviewPage } from './pages/overview.js';
import { QueuePage } from './pages/queue.js';
import { QueuesPage } from './pages/queues.js';
import { RunPage } from './pages/run.js';
import { RunsPage } from './pages/runs.js';
import { SchedulePage } from './pages/schedule.js';
import { SchedulesPage } from './pages/schedules.js';
import { TimelinePage } from './pages/timeline.js';
import { WorkersPage } from './pages/workers.js';
import { MayAct } from './parts/action.js';
import { focusSearch } from './parts/finding.js';
import { Empty } from './parts/states.js';
import { ZoneSwitch } from './parts/time-field.js';
import { hrefOf, type Route, useRoute } from './route.js';
import { useZone } from './zone.js';

const SECTIONS = new Map<string, [title: string, page: (route: Route) => JSX.Element]>([
  ['', ['Overview', (): JSX.Element => <OverviewPage />]],
  [
    'schedules',
    [
      'Schedules',
      ({ name, query }): JSX.Element => {
        if (!name) return <SchedulesPage query={query} />;
        return query.view === 'graph' ? (
          <GraphPage name={name} />
        ) : (
          <SchedulePage key={name} name={name} query={query} />
        );
      },
    ],
  ],
  ['timeline', ['Timeline', ({ query }): JSX.Element => <TimelinePage query={query} />]],
  [
    'jobs',
    [
      'Jobs',
      ({ name, query }): JSX.Element =>
        name ? <JobPage key={name} name={name} query={query} /> : <JobsPage query={query} />,
    ],
  ],
  [
    'queues',
    [
      'Queues',
      ({ name, query }): JSX.Element => {
        if (!name) return <QueuesPage />;
        return query.group ? (
          <GroupPage key={query.group} queue={name} name={query.group} />
        ) : (
          <QueuePage key={name} name={name} query={query} />
        );
      },
    ],
  ],
  [
    'runs',
    [
      'Runs',
      ({ name, query }): JSX.Element =>
        name ? <RunPage key={name} id={name} /> : <RunsPage query={query} />,
    ],
  ],
  ['workers', ['Workers', (): JSX.Element => <WorkersPage />]],
]);

export function App(): JSX.Element {
  const route = useRoute();
  const zone = useZone();
  const { data: session } = useLive<{ rights: string; signedIn: boolean }>('session', Infinity);
  const [title = 'Not found', page] = SECTIONS.get(route.section) ?? [];
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    document.title = `${route.name ?? title} · cronledger`;
    // As after loading a page: the keyboard and a screen reader start from the new content.
    if (!document.activeElement?.matches('input')) main.current?.focus({ preventScroll: true });
  }, [title, route.name]);
  useEffect(() => addEventListener('keydown', focusSearch), []);

  return (
    <MayAct.Provider value={session !== undefined && session.rights !== 'read'}>
      <header>
        <a class="brand" href="#/">
          cronledger
        </a>
        <nav aria-label="Sections">
          {[...SECTIONS].map(([section, [label]]) => (
            <a href={hrefOf(section)} aria-current={section === route.section ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <div class="tools">
          {session?.rights === 'read' && <span class="muted">Read only</span>}
          <ZoneSwitch />
          <ThemeSwitch />
          {session?.signedIn && (
            <form method="post" action="sign-out">
              <button>Sign out</button>
            </form>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {page?.(route) ?? (
          <Empty title="There is no such page">
            <a href="#/">Go to the overview</a>
          </Empty>
        )}
      </main>
      <footer>
        Times are in {zone}. Press <kbd>/</kbd> to search.
      </footer>
    </MayAct.Provider>
  );
}

function ThemeSwitch(): JSX.Element {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const [chosen, choose] = useState(localStorage.getItem('theme'));
  const other = (chosen ?? system) === 'dark' ? 'light' : 'dark';
  useEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? '';
    if (chosen) localStorage.setItem('theme', chosen);
  }, [chosen]);
  return (
    <button onClick={() => choose(other)} aria-label={`Use the ${other} theme`}>
      {other === 'dark' ? 'Dark' : 'Light'}
    </button>
  );
}
