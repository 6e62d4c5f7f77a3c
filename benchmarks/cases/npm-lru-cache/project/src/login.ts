import { sessions } from './store';

export function logIn(token: string, user: string): void {
  sessions.set(token, user);
}

export function logOut(token: string): void {
  sessions.del(token);
}

export function logEveryoneOut(): void {
  sessions.reset();
}

export function userOf(token: string): string | undefined {
  return sessions.get(token);
}
