// Runs before each test file: names tests to the probe, picks one out, and stops at a failure.
import { createRequire } from 'node:module';

const { beforeAll, beforeEach, inject } = globalThis.__vitest_index__;
const { test: wanted, stop, home } = inject('ubtui');
const load = createRequire(home);
const [probe, { fullName, oneLine }] = [load('./probe.cjs'), load('./names.cjs')];

const titles = (task) => (task && !task.filepath ? [...titles(task.suite), task.name] : []);
const nameOf = (task) => oneLine(fullName(task.file.filepath, titles(task)));
let previous;

// Whether anything in it is still to run.
function narrow(task, isKept) {
  const stays = task.tasks ? task.tasks.map((inner) => narrow(inner, isKept)).includes(true) : isKept(task);
  if (!stays && !task.result) task.mode = 'skip';
  return stays;
}

probe.onSetup?.();
beforeAll(() => {
  if (wanted) narrow(globalThis.__vitest_worker__.current.file, (task) => nameOf(task) === wanted);
});
beforeEach(({ task }) => {
  probe.test(nameOf(task));
  if (stop && previous && previous !== task && previous.result.state === 'fail') narrow(task.file, () => false);
  previous = task;
});
