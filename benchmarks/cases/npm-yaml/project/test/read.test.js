const assert = require('node:assert');
const test = require('node:test');
const { names } = require('../src/read');

test('lists the members', () => assert.deepStrictEqual(names('members: [a, b]'), ['a', 'b']));
