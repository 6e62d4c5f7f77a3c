import LRUCache from 'lru-cache';

export const sessions = new LRUCache<string, string>({ max: 2 });
