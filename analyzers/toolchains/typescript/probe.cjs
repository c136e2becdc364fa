// Records which parts of the project's scripts run, with V8's own counters.
// Loaded by --require into every process and thread of a test run.
const fs = require('node:fs');
const inspector = require('node:inspector');
const { randomUUID } = require('node:crypto');
const { fileURLToPath } = require('node:url');

// Tests may replace these.
const { writeFileSync } = fs;
const { UBTUI_COPY: copy, UBTUI_COVERAGE: folder } = process.env;
const session = new inspector.Session();

function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_, result) => (answer = result));  // Answered at once, within a thread.
  return answer;
}

function projectFile(url) {
  const name = url.replace(/\?.*/, '');
  const file = name.startsWith('file:///') ? fileURLToPath(name) : name;
  return file.startsWith(copy) && !file.slice(copy.length).includes('/node_modules/') ? file : null;
}

exports.save = () => {
  const scripts = ask('Profiler.takePreciseCoverage').result.filter(({ url }) => projectFile(url));
  if (!scripts.length) return;
  ask('Debugger.enable');
  const records = scripts.map(({ scriptId, url, functions }) => ({
    file: projectFile(url),
    text: ask('Debugger.getScriptSource', { scriptId })?.scriptSource ?? '',
    functions: functions.map(({ ranges }) => ranges.map((range) => [range.startOffset, range.endOffset, range.count])),
  }));
  ask('Debugger.disable');
  writeFileSync(`${folder}/${randomUUID()}.json`, JSON.stringify(records));
};

try {
  session.connect();
} catch {
  return;  // The process in which `node --test` only starts others has no inspector.
}
ask('Profiler.enable');
ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
process.on('exit', exports.save);
