// Given to Jest as its test sequencer. Once Jest has set up and would run all files, it runs them on request.
const probe = require('./probe.cjs');
const watch = require('./leftovers.cjs');
const framework = require('./jest_framework.cjs');
const { fullName } = require('./names.cjs');
const serve = require('./serve.cjs');

const TS_JEST = /\/ts-jest\//;
const nameOf = ({ context: { config }, path }) => `${config.displayName?.name ?? ''}:${path}`;
const tsJestOptions = (config, options) => ({ ...config.globals['ts-jest'], ...options });

// Instrumented code is not well typed. Each mutant's types are checked apart from it.
function adapted(config) {
  const transform = config.transform.map(([pattern, path, options]) =>
    TS_JEST.test(path) ? [pattern, path, { ...tsJestOptions(config, options), diagnostics: false }] : [pattern, path, options],
  );
  const globals = { ...config.globals, ubtui_: probe };
  return { ...config, transform, globals, testRunner: require.resolve('./jest_framework.cjs') };
}

function typeChecks(config, tests) {
  return config.transform.flatMap(([pattern, path, given]) => {
    const options = tsJestOptions(config, given);
    if (!TS_JEST.test(path) || options.diagnostics === false) return [];
    const { ConfigSet } = require(path);
    const { isolatedModules, parsedTsConfig } = new ConfigSet({ ...config, globals: { 'ts-jest': options } });
    const roots = [...parsedTsConfig.fileNames, ...tests.map((test) => test.path)];
    const kind = typeof options.diagnostics === 'object' ? 'doubt' : 'load';
    return isolatedModules ? [] : [{ kind, pattern, folder: config.rootDir, options: parsedTsConfig.options, roots }];
  });
}

function results(path, { testResults = [], failureMessage, testExecError }) {
  const ran = testResults.filter(({ status }) => status === 'passed' || status === 'failed');
  const failed = ran.filter(({ status }) => status === 'failed');
  return {
    failed: failed.map(({ ancestorTitles, title }) => fullName(path, [...ancestorTitles, title])),
    broken: Boolean(testExecError),
    ran: ran.length,
    output: failureMessage ?? String(testExecError?.stack ?? ''),
  };
}

async function answerRequests(runner, runTests, tests, watcher) {
  const contexts = new Map(tests.map(({ context }) => [context, { ...context, config: adapted(context.config) }]));
  const configs = [...contexts.keys()].map(({ config }) => config);
  const hasGlobalSetup = [runner._globalConfig, ...configs].some((config) => config.globalSetup);
  // An instance of its own, of whose runs Jest's reporters hear nothing.
  const own = new runner.constructor(runner._globalConfig, {});
  let result;
  own.on('test-file-success', ([, given]) => void (result = given));
  own.on('test-file-failure', ([, testExecError]) => void (result = { testExecError }));
  const greeting = {
    programs: Object.fromEntries(tests.map((test) => [nameOf(test), test.path])),
    checks: configs.flatMap((config) => typeChecks(config, tests)),
    usedEarly: probe.hasSeenSource,
    refusal: configs.some(({ testRunner }) => !/jest-circus/.test(testRunner)) && 'Jest does not use jest-circus.',
  };
  await serve(greeting, async ({ program, test: wanted, stop }) => {
    const test = tests.find((each) => nameOf(each) === program);
    framework.orders = { wanted, stop, circus: test.context.config.testRunner };
    probe.begin();
    const undo = watch({ realm: false });
    await runTests.call(own, [{ ...test, context: contexts.get(test.context) }], watcher, { serial: true });
    const left = await undo();
    return { ...results(test.path, result), ...left, shared: hasGlobalSetup || left.spawned };
  });
}

module.exports = class {
  async sort(tests) {
    const runners = new Set(tests.map(({ context }) => context.config.runner));
    if (runners.size !== 1 || !/\/jest-runner\//.test([...runners][0])) {
      await serve({ programs: {}, checks: [], refusal: runners.size && 'Jest has a custom runner.' });
      process.exit();
    }
    const { prototype } = require([...runners][0]).default;
    const { runTests } = prototype;
    let serving;
    prototype.runTests = function (_, watcher) {
      return (serving ??= answerRequests(this, runTests, tests, watcher));
    };
    return tests;
  }

  cacheResults() {}
};
