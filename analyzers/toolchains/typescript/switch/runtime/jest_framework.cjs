// Stands in front of jest-circus: names tests to the probe, picks one out, and stops at a failure.
const probe = require('./probe.cjs');
const { fullName, oneLine } = require('./names.cjs');

const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);
const defaultOf = (exported) => exported.default ?? exported;
const isFailure = ({ name, test }) => name === 'test_done' && test.errors.length > 0;

module.exports = function framework(globalConfig, config, environment, runtime, path, ...rest) {
  const { wanted, stop, circus } = framework.orders;
  const handle = environment.handleTestEvent?.bind(environment);
  const retries = () => environment.global[Symbol.for('RETRY_TIMES')];
  let failed = false;
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'test_start') {
      const name = oneLine(fullName(path, titles(event.test)));
      if (failed || (wanted && name !== wanted)) event.test.mode = 'skip';
      else probe.test(name);
    }
    failed ||= stop && isFailure(event) && !retries();
    return handle?.(event, state);
  };
  return defaultOf(require(circus))(globalConfig, config, environment, runtime, path, ...rest);
};
