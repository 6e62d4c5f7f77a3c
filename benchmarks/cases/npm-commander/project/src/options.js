const program = require('commander');
const { wholeNumber } = require('./numbers');

function parseOptions(argv) {
  program.option('--top <count>', 'how many words to show', wholeNumber, 10);
  program.parse(argv, { from: 'user' });
  return program.opts();
}

module.exports = { parseOptions };
