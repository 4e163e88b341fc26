// A proxy that adds a delay to each round trip, by holding requests: node bench/delay.js PORT MS.
import { connect, createServer } from 'node:net';

const [port, delayMs] = process.argv.slice(2).map(Number);

// Timers are only good to a millisecond, and spinning would take a core from the contenders. So it
// sleeps, briefly enough to note what arrives meanwhile.
const NAP_MS = 0.25;
const neverSet = new Int32Array(new SharedArrayBuffer(4));
const held = [];

function release() {
  Atomics.wait(neverSet, 0, 0, Math.min(held[0].dueAt - performance.now(), NAP_MS));
  while (held[0]?.dueAt <= performance.now()) held.shift().pass();
  if (held.length > 0) setImmediate(release);
}

function hold(pass) {
  if (held.push({ pass, dueAt: performance.now() + delayMs }) === 1) setImmediate(release);
}

const server = createServer({ noDelay: true }, (near) => {
  const far = connect({ port, host: '127.0.0.1', noDelay: true });
  near.on('data', (bytes) => hold(() => far.write(bytes)));
  near.on('close', () => hold(() => far.destroy())).on('error', () => {});
  far.on('error', () => near.destroy()).pipe(near);
}).listen(0, '127.0.0.1', () => process.send(server.address().port));

process.on('disconnect', () => process.exit());
