// Runs one test file after another. Vitest evaluates the project's modules anew for each.
import { createRequire, isBuiltin } from 'node:module';
import { fileURLToPath } from 'node:url';
import watch from './leftovers.cjs';
import probe from './probe.cjs';

const { init, runBaseTests, setupEnvironment } = await import(process.argv.splice(2)[0]);
const { cache } = createRequire(import.meta.url);
const copy = fileURLToPath(new URL('copy/', import.meta.url));
const [send, exit] = [process.send.bind(process), process.exit.bind(process)];
const VITEST = /\/node_modules\/(vitest|@vitest\/[^/]+)\/dist\/|^vitest$/;

const isOwn = (file) => file.startsWith(copy) && !file.slice(copy.length).includes('/node_modules/');
const listeners = [];
let undo, state, required;

// Called by the setup file, once Vitest has made its own changes to the globals.
probe.onSetup = () => {
  undo ??= watch({ realm: true });
  required ??= new Set(Object.keys(cache));
};

async function leftovers() {
  const { vi } = globalThis.__vitest_index__;
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  const { spent, spawned } = await undo();
  // Node.js, not Vitest, has loaded these. It can forget a CommonJS module, but no other.
  const native = [...state.moduleExecutionInfo].filter(([, { external }]) => external).map(([file]) => file);
  const kept = [...native, ...Object.keys(cache).filter((file) => !required.has(file))];
  const stuck = native.some((file) => isOwn(file) && !cache[file]);
  for (const file of kept.filter(isOwn)) delete cache[file];
  return {
    // Libraries hold on to the first document that they see.
    spent: spent || stuck || state.environment.name !== 'node',
    shared: spawned || kept.some((file) => !isOwn(file) && !isBuiltin(file) && !VITEST.test(file)),
    spawned,
  };
}

process.on('disconnect', exit);
process.on('message', (message) => {
  if (message?.type === 'start') {
    probe.begin();
    listeners.length = 1; // The first is Vitest's own. Each run adds one, for its calls to the server.
  }
  for (const listener of [...listeners]) listener(message);
});
init({
  post: send,
  on: (listener) => listeners.push(listener),
  off() {},
  async setup(context) {
    const teardown = await setupEnvironment(context);
    return async () => {
      send({ leftovers: await leftovers().catch(() => ({ spent: true, shared: true })) });
      undo = null;
      await teardown();
    };
  },
  runTests: (given, traces) => runBaseTests('run', (state = given), traces),
});
