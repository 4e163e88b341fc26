import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { LogLine } from '#engine';
import { runUrl, useLive, withQuery } from '../api.js';
import { stamp } from '../format.js';
import { Empty, Loaded } from './states.js';
import { Badge, Card } from './values.js';

export function Output({ id, ended }: { id: string; ended: boolean }): JSX.Element {
  const live = useLive<LogLine[]>(
    withQuery(`${runUrl(id)}/logs`, { plain: 'true' }),
    ended ? Infinity : 1000,
  );
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [live.data]);
  const scrolled = ({
    currentTarget: { scrollTop, clientHeight, scrollHeight },
  }: {
    currentTarget: Element;
  }): void => {
    following.current = scrollTop + clientHeight >= scrollHeight - 8;
  };
  return (
    <Card title="Output" aside={!ended && <Badge tone="running">live</Badge>}>
      <Loaded live={live}>
        {(lines) =>
          lines.length === 0 ? (
            <Empty title={ended ? 'It wrote nothing' : 'Nothing written yet'} />
          ) : (
            <div class="output" role="log" tabIndex={0} ref={box} onScroll={scrolled}>
              {lines.map(({ attempt, line, at, source, text }, index) => {
                const previous =
                  lines[index - 1]?.attempt === attempt ? lines[index - 1] : undefined;
                return (
                  <div key={`${attempt}/${line}`}>
                    {!previous && <h3>Attempt {attempt}</h3>}
                    {line !== (previous?.line ?? 0) + 1 && (
                      <h3>Lines dropped: only the end is kept</h3>
                    )}
                    <p class={source}>
                      <time dateTime={at}>{stamp(at).slice(11)}</time>
                      <bdi>{text}</bdi>
                    </p>
                  </div>
                );
              })}
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}
