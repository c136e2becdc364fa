// Undoes what a test file does to a process that outlives it.
const probe = require('./probe.cjs');

const MODULES = 'child_process crypto dns fs fs/promises http https net os path timers url util'.split(' ');
const BUILT_INS = [Object, Function, Array, String, Number, RegExp, Date, Error, Promise, Map, Set];
const LASTING = /^(TCPServerWrap|PipeWrap|ProcessWrap|UDPWrap|MessagePort|FSEventWrap|StatWatcher)$/;
const { clearTimeout, setImmediate } = globalThis;
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;

const modules = MODULES.map((name) => require(`node:${name}`));
let timers = null;
let spawned = false;

for (const name of ['setTimeout', 'setInterval']) probe.follow(globalThis, name, (timer) => timers?.push(timer));
for (const name of ['exec', 'execFile', 'execFileSync', 'execSync', 'fork', 'spawn', 'spawnSync']) {
  probe.follow(modules[0], name, () => (spawned = true));
}

const lasting = () => process.getActiveResourcesInfo().filter((kind) => LASTING.test(kind)).length;

function properties(owner) {
  const before = new Map(ownKeys(owner).map((key) => [key, getOwnPropertyDescriptor(owner, key)]));
  return () => {
    for (const key of ownKeys(owner)) if (!before.has(key)) deleteProperty(owner, key);
    for (const [key, old] of before) {
      const current = getOwnPropertyDescriptor(owner, key);
      if (!current || current.value !== old.value || current.get !== old.get) defineProperty(owner, key, old);
    }
  };
}

function listeners() {
  const before = new Set(process.eventNames().flatMap((event) => process.listeners(event)));
  return () => {
    for (const event of process.eventNames()) {
      for (const listener of process.listeners(event)) if (!before.has(listener)) process.off(event, listener);
    }
  };
}

// Call before the tests, and call what it returns after them. `realm` is whether they run in this one.
module.exports = ({ realm }) => {
  const globals = [globalThis, process, console, Math, JSON, ...BUILT_INS.flatMap((type) => [type, type.prototype])];
  const undoings = [...(realm ? globals : []), ...modules, process.env].map(properties).concat(listeners());
  const [folder, open] = [process.cwd(), lasting()];
  process.env.UBTUI_RUN += ' test';
  timers = [];
  return async () => {
    for (const undo of undoings) undo();
    process.chdir(folder);
    for (const timer of timers) if (timer.hasRef?.()) clearTimeout(timer);
    timers = null;
    // What was closed in the last test takes a turn or two of the event loop to go.
    for (let turn = 0; turn < 3 && lasting() > open; turn++) await new Promise(setImmediate);
    return { spent: lasting() > open, spawned };
  };
};
