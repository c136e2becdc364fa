// Given to Mocha by --require. The probe knows each file as one test, and UBTUI_ONLY picks one out.
const { relative } = require('node:path');
const probe = require('./probe.cjs');
const { oneLine } = require('./names.cjs');

const folder = process.cwd();
const wanted = process.env.UBTUI_ONLY;
const nameOf = (file) => oneLine(relative(folder, file ?? folder));
const mocha = Object.keys(require.cache).find((file) => /\/mocha\/lib\/mocha\.c?js$/.test(file));
let current;

if (wanted && mocha) {
  const { prototype } = require(mocha);
  const { loadFilesAsync } = prototype;
  prototype.loadFilesAsync = function (...given) {
    this.files = this.files.filter((file) => nameOf(file) === wanted);
    return loadFilesAsync.apply(this, given);
  };
}

exports.mochaHooks = {
  beforeEach() {
    const { file } = this.currentTest;
    if (file !== current) probe.test(nameOf((current = file)));
  },
};
