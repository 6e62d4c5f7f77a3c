const { InvalidArgumentError } = require('commander');

function wholeNumber(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('not a whole number');
  return Number(text);
}

module.exports = { wholeNumber };
