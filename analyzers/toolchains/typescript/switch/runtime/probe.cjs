// Turns one mutant on, or records which are reached. Loaded into every process and thread of a test run.
const fs = require('node:fs');

// Tests may replace these.
const { appendFileSync, readFileSync } = fs;
const { hrtime } = process;
const now = hrtime.bigint.bind(hrtime);
const { Error, Number, Proxy, Reflect, Set, String } = globalThis;

const SWITCH = /ubtui_\((\d+)\)/g;
const SOURCE = /\.[cm]?[jt]sx?$/;
const watched = new WeakSet();
let active, limit, patience, started, steps, noted;

const note = (event) => appendFileSync(`${__dirname}/trace`, `${event}\n`);
const elapsed = () => Number(now() - started);

function noteOnce(key, event) {
  if (!noted.has(key)) noted.add(key), note(event);
}

function probe(site) {
  if ((active === 0 || site === active) && !noted.has(site)) noteOnce(site, `site ${site}`);
  return site === active;
}

// A warm process begins once for each run.
probe.begin = () => {
  [active, limit, patience] = readFileSync(`${__dirname}/orders`, 'utf8').trim().split(/ +/).map(Number);
  [started, steps, noted] = [now(), 0, new Set()];
  if (active === 0) note('start');
};

probe.test = (name) => {
  if (active !== 0) return;
  noted = new Set();
  note(`test ${name} ${elapsed()}`);
};

// One turn of a loop. Past the limits every turn throws, so no `catch` keeps a loop alive, and the process lives on.
probe.step = () => {
  if (++steps <= limit) return;
  if (active === 0) {
    note(`steps ${(limit = 2 * steps + 1024)}`);
  } else if (elapsed() > patience) {
    noteOnce('overrun', 'overrun');
    throw new Error('ubtui: the loop does not end');
  } else {
    limit = steps + 1024;
  }
};

// A source is loading. The function shows its realm, of which Jest makes one for each test file.
probe.enter = (sample) => {
  probe.hasSeenSource = true;
  const prototype = Reflect.getPrototypeOf(sample);
  if (active !== 0 || watched.has(prototype)) return;
  watched.add(prototype);
  probe.follow(prototype, 'toString', show);
};

// Has the listener told of each call's result and arguments.
probe.follow = (owner, name, listener) => {
  owner[name] = new Proxy(owner[name], {
    apply(target, self, given) {
      const result = Reflect.apply(target, self, given);
      listener(result, given);
      return result;
    },
  });
};

// As text, code holds all its mutants and none.
function show(text) {
  if (active !== 0) return;
  for (const [, site] of text.matchAll(SWITCH)) noteOnce(`shown ${site}`, `shown ${site}`);
}

// Loaders read sources too, but from outside the project's own files.
function onRead(_, [file]) {
  if (active !== 0 || !SOURCE.test(String(file)) || String(file).includes('/node_modules/')) return;
  const frames = String(new Error().stack).split('\n').slice(1);
  const caller = frames.find((frame) => !frame.includes(__filename)) ?? '';
  const isOwn = [__dirname, encodeURI(__dirname)].some((home) => caller.includes(`${home}/copy/`));
  if (isOwn && fs.existsSync(file)) show(readFileSync(file, 'utf8'));
}

probe.begin();
started -= BigInt(Math.round(process.uptime() * 1e9));
for (const name of ['readFileSync', 'readFile', 'createReadStream']) probe.follow(fs, name, onRead);
probe.follow(fs.promises, 'readFile', onRead);
// Not enumerable, or it would count as a leak.
Object.defineProperty(globalThis, 'ubtui_', { value: probe, configurable: true, writable: true });
module.exports = probe;
