import type { JSX } from 'preact';
import { hrefOf } from '../route.js';

export function JobLink({ name, range }: { name: string; range?: string }): JSX.Element {
  return (
    <a href={hrefOf('jobs', name, { range })}>
      <bdi>{name}</bdi>
    </a>
  );
}

/** To a queue, or to one of its groups. */
export function QueueLink({ name, group }: { name: string; group?: string }): JSX.Element {
  return (
    <a href={hrefOf('queues', name, { group })}>
      <bdi>{group ?? name}</bdi>
    </a>
  );
}
