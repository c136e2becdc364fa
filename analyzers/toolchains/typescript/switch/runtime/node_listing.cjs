// Has each process of `node --test` say how it was started, and end before its file is loaded.
if (process.env.NODE_TEST_CONTEXT) {
  const start = { options: process.execArgv, file: process.argv[1] };
  require('node:fs').appendFileSync(`${__dirname}/listing`, `${JSON.stringify(start)}\n`);
  process.exit();
}
