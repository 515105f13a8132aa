// The kinds of value that loopx.toml and extension.toml share.
import * as z from "zod/mini";
import { isName, NAME_RULE } from "../kernel/text.js";

export const name = z.string().check(z.refine(isName, NAME_RULE));
export const text = z.optional(z.string());
export const flag = z.optional(z.boolean());
export const argv = z.optional(z.array(z.string()).check(z.minLength(1)));
