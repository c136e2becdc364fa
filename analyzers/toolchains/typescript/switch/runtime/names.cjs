// Tests are named as on the plain route.
const { basename } = require('node:path');

exports.fullName = (file, titles) => [basename(file), ...titles].filter(Boolean).join(' > ');

// For the probe's trace, which has one event a line.
exports.oneLine = (name) => name.replace(/[\n\ud800-\udfff]/gu, ' ');
