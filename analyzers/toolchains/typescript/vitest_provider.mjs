// Vitest ends its workers without an exit event. A coverage provider is how to hear of a test file's end.
import { createRequire } from 'node:module';

const probe = () => createRequire(import.meta.url)(process.env.UBTUI_PROBE);
const nothing = () => {};

export default {
  startCoverage: () => void probe(),
  takeCoverage: () => probe().save(),
  stopCoverage: nothing,
  getProvider() {
    let options;
    return {
      name: 'ubtui',
      initialize: (vitest) => void (options = vitest.config.coverage),
      resolveOptions: () => options,
      clean: nothing,
      onAfterSuiteRun: nothing,
      generateCoverage: nothing,
      reportCoverage: nothing,
    };
  },
};
