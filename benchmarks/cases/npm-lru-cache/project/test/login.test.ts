import assert from 'node:assert';
import test from 'node:test';
import { logEveryoneOut, logIn, logOut, userOf } from '../src/login';

test('a session ends', () => {
  logIn('a', 'first');
  logIn('b', 'second');
  logOut('a');
  assert.deepStrictEqual([userOf('a'), userOf('b')], [undefined, 'second']);
  logEveryoneOut();
  assert.strictEqual(userOf('b'), undefined);
});
