// Checks the project's types with one file's text replaced, as `tsc --incremental` would, under its own TypeScript.
const { createRequire } = require('node:module');
const serve = require('./serve.cjs');

const check = JSON.parse(require('node:fs').readFileSync(`${process.env.UBTUI_CHANNEL}/check.json`, 'utf8'));
const ts = createRequire(`${process.cwd()}/`)('typescript');
const parsed = new Map();
let builder;

function configuration() {
  if (check.options) return { options: check.options, fileNames: check.roots };
  const { options, fileNames, errors } = ts.parseCommandLine(check.words);
  if (errors.length || fileNames.length) return null;
  const named = options.project ?? ts.findConfigFile(process.cwd(), ts.sys.fileExists);
  const path = ts.sys.directoryExists(named) ? `${named}/tsconfig.json` : named;
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  return path && ts.getParsedCommandLineOfConfigFile(ts.sys.resolvePath(path), options, host);
}

// Reading a file is cheap beside parsing it. Installed packages change only with a new start.
function sourceFile(name, version, edit) {
  const known = parsed.get(name);
  if (known && name.includes('/node_modules/')) return known;
  const text = ts.sys.resolvePath(name) === edit.file ? edit.text : ts.sys.readFile(name);
  if (text === undefined) return undefined;
  if (known?.text !== text) {
    parsed.set(name, Object.assign(ts.createSourceFile(name, text, version), { version: ts.sys.createHash(text) }));
  }
  return parsed.get(name);
}

function errors(edit) {
  const { options, fileNames } = project;
  const host = { ...ts.createCompilerHost(options), getSourceFile: (name, version) => sourceFile(name, version, edit) };
  builder = ts.createSemanticDiagnosticsBuilderProgram(fileNames, options, host, builder);
  const found = [...builder.getSyntacticDiagnostics(), ...builder.getSemanticDiagnostics()];
  if (check.kind === 'build' && !found.length && (options.declaration || options.composite)) {
    found.push(...builder.getProgram().getDeclarationDiagnostics());
  }
  const plain = { getCurrentDirectory: process.cwd, getCanonicalFileName: String, getNewLine: () => '\n' };
  return found
    .filter(({ category }) => category === ts.DiagnosticCategory.Error)
    .map((each) => [each.file && ts.sys.resolvePath(each.file.fileName), ts.formatDiagnostic(each, plain)]);
}

const project = configuration();
serve({ usable: Boolean(project && !project.projectReferences) }, (edit) => ({ errors: errors(edit) }));
