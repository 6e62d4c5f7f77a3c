const assert = require('node:assert');
const test = require('node:test');
const { wholeNumber } = require('../src/numbers');
const { parseOptions } = require('../src/options');

test('reads the count', () => assert.deepStrictEqual(parseOptions(['--top', '3']), { top: 3 }));
test('refuses a word', () => assert.throws(() => wholeNumber('many'), /whole number/));
