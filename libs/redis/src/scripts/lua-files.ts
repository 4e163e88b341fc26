// The build replaces this module with its value, so that the Lua travels with a bundle.
import { readLuaFiles } from './read-lua-files.js';

export const LUA_FILES = readLuaFiles();
