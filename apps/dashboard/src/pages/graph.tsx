import type { JSX } from 'preact';
import type { ScheduleGraph } from '#engine';
import { graphUrl, useLive } from '../api.js';
import { type Node, NODE, layOut } from '../parts/graph-layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { Ago, NextTick, ScheduleLink, State } from '../parts/values.js';
import { hrefOf } from '../route.js';

type Linked = ScheduleGraph['schedules'][number];

const inPixels = (sizes: Record<string, number>): Record<string, string> =>
  Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));

export function GraphPage({ name }: { name: string }): JSX.Element {
  const live = useLive<ScheduleGraph>(graphUrl(name), 3000);
  return (
    <>
      <div>
        <h1>
          Graph of <ScheduleLink name={name} />
        </h1>
        <p class="muted">An arrow leads from a schedule to one that waits for it.</p>
      </div>
      <Loaded live={live}>
        {({ schedules, partial }) => (
          <>
            {partial && (
              <p class="banner note">
                Only the nearest {schedules.length} schedules are drawn. The graph of one at the
                edge goes further.
              </p>
            )}
            <div class="card">
              {schedules.length > 1 ? (
                <Graph schedules={schedules} current={name} />
              ) : (
                <Empty title="It waits for no schedule, and none waits for it">
                  A schedule names those that it waits for in <code>after</code>.
                </Empty>
              )}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Graph({ schedules, current }: { schedules: Linked[]; current: string }): JSX.Element {
  const { nodes, edges, width, height } = layOut(schedules);
  return (
    <div class="graph" tabIndex={0} role="group" aria-label="Graph">
      <div style={inPixels({ width, height })}>
        <svg width={width} height={height} aria-hidden="true">
          {edges.map(({ path, from }) => (
            <path d={path} class={from.latest?.state === 'failed' ? 'failed' : undefined} />
          ))}
        </svg>
        <ol>
          {nodes.map((node) => (
            <GraphNode key={node.item.name} node={node} isCurrent={node.item.name === current} />
          ))}
        </ol>
      </div>
    </div>
  );
}

function GraphNode({
  node: { item, x, y },
  isCurrent,
}: {
  node: Node<Linked>;
  isCurrent: boolean;
}): JSX.Element {
  const { name, latest, upstreams } = item;
  return (
    <li style={inPixels({ left: x, top: y, ...NODE })} aria-current={isCurrent || undefined}>
      <strong title={name}>
        <ScheduleLink name={name} />
      </strong>
      {upstreams.length > 0 && <span class="unseen">waits for {upstreams.join(', ')}</span>}
      {latest ? (
        <a href={hrefOf('runs', latest.id)}>
          <State run={latest} /> <Ago at={latest.until ?? latest.dueAt} />
        </a>
      ) : (
        <span class="muted">no runs yet</span>
      )}
      <small>
        {latest?.reason ?? (
          <>
            Next: <NextTick status={item} />
          </>
        )}
      </small>
    </li>
  );
}
