// This end of analyzers/execution/resident.py.
const { appendFileSync, constants, openSync } = require('node:fs');
const { Socket } = require('node:net');
const { createInterface } = require('node:readline');

const channel = process.env.UBTUI_CHANNEL;
const say = (message) => appendFileSync(`${channel}/answers`, `${JSON.stringify(message)}\n`);

// Returns when there are no more requests.
module.exports = async (greeting, answer) => {
  const fd = openSync(`${channel}/requests`, constants.O_RDONLY | constants.O_NONBLOCK);
  const requests = createInterface({ input: new Socket({ fd, writable: false }) });
  say(greeting);
  for await (const line of requests) say(await answer(JSON.parse(line)));
};
