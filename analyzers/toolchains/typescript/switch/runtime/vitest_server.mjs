// Keeps Vitest, and the modules that it has transformed, for one run of a test file after another.
import { fork } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import names from './names.cjs';
import probe from './probe.cjs';
import serve from './serve.cjs';

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const installed = (name) => pathToFileURL(createRequire(`${process.cwd()}/`).resolve(name)).href;

let child = null; // The worker process, while it can be used again.
let left = {}; // What it said of the last run.

function retire() {
  child?.kill('SIGKILL');
  child = null;
}

// Vitest makes one of these for each file, and would have it start a process.
class Worker {
  name = 'ubtui';
  #listeners = [];

  constructor({ env, execArgv }) {
    this.options = { env, execArgv, serialization: 'advanced' };
  }

  async start() {
    const shared = { warm: Boolean(child?.connected) };
    if (!shared.warm) child = fork(beside('vitest_worker.mjs'), [installed('vitest/worker')], this.options);
    this.process = child;
    left = new Promise((resolve) => {
      this.on('message', (message) => message?.leftovers && resolve({ ...shared, ...message.leftovers }));
      this.on('exit', () => resolve({ ...shared, shared: true, spent: true }));
    });
  }

  async stop() {
    await left;
    for (const listener of this.#listeners) this.off(...listener);
  }

  on(...listener) {
    this.#listeners.push(listener);
    this.process.on(...listener);
  }

  off = (...listener) => this.process.off(...listener);
  send = (message) => this.process.connected && this.process.send(message);
  deserialize = (message) => message;
}

async function open() {
  const { createVitest, parseCLI } = await import(installed('vitest/node'));
  const { filter, options } = parseCLI(['vitest', ...process.argv.slice(2)]);
  const { TMPDIR } = process.env; // It is emptied after each run.
  mkdirSync((process.env.TMPDIR = `${process.env.UBTUI_CHANNEL}/tmp`), { recursive: true });
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  const { exclude, ...others } = options;
  const own = { cliExclude: exclude, watch: false, cache: false, reporters: [{}] };
  const vitest = await createVitest('test', { ...others, ...own });
  process.env.TMPDIR = TMPDIR;
  await (vitest.standalone ?? vitest.init).call(vitest);
  for (const { config, vite } of vitest.projects) {
    config.setupFiles.unshift(beside('vitest_setup.js'));
    vite.config.server.fs.allow.push(beside('vitest_setup.js')); // A DOM environment is served only these.
  }
  return [vitest, await vitest.globTestSpecifications(filter)];
}

function keepWorkers(project) {
  const poolRunner = { name: 'ubtui', createPoolWorker: (options) => new Worker(options) };
  Object.assign(project.config, { pool: 'ubtui', poolRunner, isolate: true });
}

function* walk(task, titles) {
  yield [task, titles];
  for (const inner of task.tasks ?? []) yield* walk(inner, [...titles, inner.name]);
}

const describe = (error) => `${error?.name}: ${error?.message}\n${error?.diff ?? ''}`;

function results(file, unhandled) {
  const tasks = [...walk(file, [])];
  const tests = tasks.filter(([task]) => !task.tasks && ['pass', 'fail'].includes(task.result?.state));
  const errors = [...tasks.flatMap(([task]) => task.result?.errors ?? []), ...unhandled];
  const failed = tests.filter(([task]) => task.result.state === 'fail');
  const stray = unhandled.length && !failed.length ? ['an unhandled error'] : [];
  return {
    failed: [...failed.map(([, titles]) => names.fullName(file.filepath, titles)), ...stray],
    broken: file.result?.state === 'fail',
    ran: tests.length,
    output: errors.map(describe).join('\n'),
  };
}

function lastResults(project, moduleId) {
  const file = vitest.state.getFiles([moduleId]).find((each) => (each.projectName ?? '') === project.name);
  const unhandled = vitest.config.dangerouslyIgnoreUnhandledErrors ? [] : vitest.state.getUnhandledErrors();
  return results(file ?? {}, unhandled);
}

async function run({ program, test, stop, fresh, changed }) {
  for (const file of changed) vitest.invalidateFile(file);
  if (fresh || changed.length) retire();
  const { project, moduleId } = specifications.find((each) => nameOf(each) === program);
  project.provide('ubtui', { test, stop, home: beside('.') });
  await vitest.runTestSpecifications([project.createSpecification(moduleId)]);
  const { spent, shared, warm, spawned } = await left;
  if (spent) retire();
  const answer = { ...lastResults(project, moduleId), spawned, usedEarly: probe.hasSeenSource };
  return hasGlobalSetup ? { ...answer, shared: true } : { ...answer, shared, warm: Boolean(warm) };
}

function typeChecks() {
  const typed = new Set(found.filter(({ pool }) => pool === 'typescript').map(({ project }) => project));
  return [...typed].map(({ config: { root, typecheck } }) => ({
    kind: typecheck.checker === 'tsc' && !typecheck.ignoreSourceErrors && !typecheck.allowJs ? 'test' : 'unknown',
    folder: root,
    words: typecheck.tsconfig ? ['-p', typecheck.tsconfig] : [],
  }));
}

const nameOf = ({ project, moduleId }) => `${project.name}:${moduleId}`;
const [vitest, found] = await open();
const specifications = found.filter(({ pool }) => pool !== 'typescript');
const hasGlobalSetup = [vitest, ...vitest.projects].some(({ config }) => config.globalSetup?.length);
const inBrowser = vitest.projects.some(({ config }) => config.browser?.enabled);
// Before release 4, a pool cannot be lent a worker.
if (parseInt(vitest.version) >= 4) vitest.projects.forEach(keepWorkers);
const greeting = {
  programs: Object.fromEntries(specifications.map((each) => [nameOf(each), each.moduleId])),
  checks: typeChecks(),
  renews: !hasGlobalSetup,
  usedEarly: probe.hasSeenSource,
  refusal: inBrowser && 'Vitest runs in a browser.',
};
await serve(greeting, run);
retire();
await vitest.close();
process.exit();
