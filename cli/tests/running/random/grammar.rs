//! The pieces that random kernels are made of. In any combination they have no undefined
//! behaviour and no data race, and they end. `prelude.h` has the names that they use.
//!
//! A template's holes are `$` and a letter, and `@` is a number that is unique to its use.
//!
//! | Hole | Is |
//! |---|---|
//! | `u` `w` `f` `g` `q` `c` | A `uint`, `ulong`, `float`, `double`, `uint4` or condition |
//! | `t` | A `uint` that is the same throughout the workgroup |
//! | `v` `n` `k` `i` | A `uint` variable, a small number, a notable one, and a loop's counter |
//! | `F` `P` | An earlier function, and a pointer to four words of the work-item's own |
//! | `B` | Statements |
//! | `L` | The body of a loop that work-items may leave at different times |
//! | `T` `U` | Statements that all work-items reach together, and such a body of a loop |
//! | `R` | Statements between two barriers, which may read what others wrote and write none of it |

/// What a kernel may use. Each takes only some, so that none is always drowned by the rest.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Core,
    Wide,
    Narrow,
    Vectors,
    Floats,
    Doubles,
    Division,
    Tables,
    Packed,
    Arrays,
    Global,
    Lds,
    Atomics,
    Loops,
    Switches,
    Gotos,
    Returns,
    Calls,
    Pointers,
    /// Counted loops that reach a buffer's first or last word, and trees in the LDS.
    Strides,
}

/// Where a template may stand.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    Kernel,
    Function,
    Callee,
    /// In an `$L`.
    Loop,
    /// In the kernel, outside an `$R`.
    Writing,
    Reading,
    /// In a `$T` or `$U`.
    Together,
    /// In the kernel, after its last barrier.
    Ending,
}

use Feature::*;
use Need::*;

#[rustfmt::skip]
pub const OPTIONAL: [Feature; 18] = [
    Wide, Narrow, Vectors, Floats, Doubles, Division, Tables, Packed, Arrays, Global, Lds, Atomics,
    Loops, Switches, Gotos, Returns, Calls, Pointers,
];

pub type Rule = (&'static [Feature], Need, &'static [&'static str]);

/// For a kind of expression: the least one, those that end the descent, and the others.
pub fn expressions(kind: char) -> (&'static str, &'static [&'static str], &'static [Rule]) {
    match kind {
        'u' => ("a", &["$v", "$v", "$v", "$k", "$i", "s", "t"], UINT),
        'w' => ("w", &["w", "x", "0x1234567800000001ul", "(ulong)$v"], ULONG),
        'f' => ("f", &["f", "f", "0.5f", "-3.25f", "1e-39f", "(float)$v"], FLOAT),
        'g' => ("g", &["g", "g", "0.1", "-4.0", "(double)$v"], DOUBLE),
        'q' => ("q", &["q", "q.wzxy", "(uint4)($v)"], QUAD),
        'c' => ("p", &["p", "($v & 1)", "($v % 8 < $n)", "(s >> $n & 1)"], CONDITION),
        't' => ("s", &["s", "t", "$n"], UNIFORM),
        _ => panic!("`${kind}` is no hole"),
    }
}

#[rustfmt::skip]
const UINT: &[Rule] = &[
    (&[Core], Nothing, &["($u + $u)", "($u - $u)", "($u * $u)", "($u ^ $u)", "($u & $u)", "($u | $u)", "($c ? $u : $u)"]),
    (&[Core], Nothing, &["($u << $u)", "($u >> $u)", "(uint)((int)$u >> $u)", "(~$u)", "($u >> $n & 0x3ff)", "(uint)!!$c",
        "EACH(min, $u, $u)", "(uint)EACH(max, (int)$u, (int)$u)", "(uint)__builtin_popcount($u)", "(uint)__builtin_clzg($u, 32)",
        "(uint)__builtin_ctzg($u, 32)", "__builtin_rotateleft32($u, $u)", "__builtin_bswap32($u)", "__builtin_bitreverse32($u)",
        "EACH(add_sat, $u, $u)", "(uint)EACH(sub_sat, (int)$u, (int)$u)", "(($u & 0xffffff) * ($u >> 8))", "$t"]),
    (&[Wide], Nothing, &["(uint)$w", "(uint)($w >> 32)", "fold($w)", "(uint)__builtin_popcountl($w)", "(uint)__builtin_clzg($w, 64)"]),
    (&[Narrow], Nothing, &["(uint)e", "(uint)h", "(uint)(char)$u", "(uint)(short)$u", "(uint)(uchar)$u", "(uint)((short)$u * (char)$u)",
        "(uint)(ushort)((ushort)$u + (ushort)$u)", "(uint)((short)$u >> $n)", "(uint)(uchar)((uchar)$u * e)"]),
    (&[Vectors], Nothing, &["fold4($q)", "($q).y", "q[$u & 3]", "AS(uint, AS(uchar4, $u) + AS(uchar4, $u).wxzy)",
        "AS(uint, AS(ushort2, $u) * AS(ushort2, $u).yx)", "AS(uint, AS(short2, $u) >> AS(short2, $u))",
        "AS(uint, EACH(min, AS(short2, $u), AS(short2, $u)))", "AS(uint, EACH(sub_sat, AS(ushort2, $u), AS(ushort2, $u)))"]),
    (&[Floats], Nothing, &["bits($f)", "whole($f)"]),
    (&[Doubles], Nothing, &["fold(wide_bits($g))", "fold(wide_whole($g))"]),
    (&[Division], Nothing, &["quotient($u, $u)", "(uint)signed_rest($u, $u)", "($u % 13)", "(uint)((int)$u / 7)"]),
    (&[Tables], Nothing, &["words[$u & 7]", "words[$t & 7]", "(uint)bytes[$u % 11]", "fold(wides[$u % 3])", "in[$u & 255]", "in[$t & 255]",
        "(uint)((global const char *)in)[$u & 1023]", "(uint)((global const ushort *)in)[$u & 511]"]),
    (&[Packed], Nothing, &["((global const Packed *)in)[$u & 31].word", "(uint)((global const Packed *)in)[$u & 31].pair",
        "fold(((global const Packed *)in)[$t & 31].wide)", "fold4(((global const Packed *)in)[$u & 31].quad)", "packs[$u & 1].word"]),
    (&[Arrays], Nothing, &["array[$u % 12]", "array[$t % 12]", "(uint)((short *)array)[$u % 24]", "(uint)((uchar *)array)[$u % 48]"]),
    (&[Arrays, Packed], Nothing, &["((Packed *)((char *)array + ($u & 15)))->word", "fold(((Packed *)((char *)array + $n))->wide)"]),
    (&[Global], Kernel, &["own[$u & 7]", "own[$n]", "(uint)((global char *)own)[$u & 31]"]),
    (&[Lds], Kernel, &["shared[4 * item + ($u & 3)]", "shared[4 * item + $n % 4]", "(uint)halves[item]"]),
    (&[Lds], Reading, &["shared[$u % (4 * ITEMS)]", "shared[$t % (4 * ITEMS)]", "counts[$u & 3]", "(uint)halves[ITEMS - 1 - item]",
        "fold4(((LOCAL uint4 *)shared)[(item + 1) % ITEMS])", "(uint)((LOCAL char *)shared)[$u % (16 * ITEMS)]"]),
    (&[Lds, Global], Reading, &["out[8 * ITEMS * GROUP + $u % (8 * ITEMS)]"]),
    (&[Core], Function, &["mine[$u & 3]", "(uint)((short *)mine)[$n]"]),
];

#[rustfmt::skip]
const ULONG: &[Rule] = &[
    (&[Core], Nothing, &["($w + $w)", "($w - $w)", "($w * $w)", "($w ^ $w)", "($w << $u)", "($w >> $u)", "(ulong)((long)$w >> $u)",
        "($c ? $w : $w)", "(ulong)(int)$u", "((ulong)$u * $u + $w)", "(ulong)((long)(int)$u * (int)$u)", "((ulong)$t << 32 | $t)",
        "EACH(max, $w, $w)"]),
    (&[Division], Nothing, &["wide_quotient($w, $w)", "($w % 1000003)", "(ulong)((long)$w / 10)"]),
];

#[rustfmt::skip]
const FLOAT: &[Rule] = &[
    (&[Core], Nothing, &["($f + $f)", "($f - $f)", "($f * $f)", "(- $f)", "EACH(abs, $f)", "($c ? $f : $f)", "(float)(int)$u",
        "(float)(uchar)$u", "AS(float, $u)", "EACH(fma, $f, $f, $f)", "EACH(floor, $f)", "EACH(roundeven, $f)"]),
    (&[Doubles], Nothing, &["(float)$g"]),
    (&[Division], Nothing, &["($f / $f)", "EACH(sqrt, $f)", "(float)$w"]),
];

#[rustfmt::skip]
const DOUBLE: &[Rule] = &[
    (&[Core], Nothing, &["($g + $g)", "($g - $g)", "($g * $g)", "(- $g)", "($c ? $g : $g)", "(double)(int)$u", "(double)$f",
        "EACH(trunc, $g)", "(double)$w"]),
];

#[rustfmt::skip]
const QUAD: &[Rule] = &[
    (&[Core], Nothing, &["($q + $q)", "($q * $q)", "($q >> $q)", "(uint4)($u, $u, $v, $k)", "AS(uint4, $q < $q)", "($c ? $q : $q)",
        "((global const uint4 *)in)[$u & 63]", "__builtin_convertvector(AS(uchar4, $u), uint4)"]),
];

#[rustfmt::skip]
const CONDITION: &[Rule] = &[
    (&[Core], Nothing, &["($u < $u)", "((int)$u >= (int)$u)", "($u % 4 == $n % 4)", "($u >> $n & 1)", "($u % 32 == 0)", "($t & 2)"]),
    (&[Core], Nothing, &["($c && $c)", "($c || $c)", "(!$c)", "(!$c != !$c)"]),
    (&[Core], Kernel, &["(item < $n)", "(item & 32)", "(item != $t % ITEMS)"]),
    (&[Wide], Nothing, &["($w < $w)", "((long)$w > (long)$w)"]),
    (&[Narrow], Nothing, &["((short)$u < (short)$u)", "(e > (uchar)$u)"]),
    (&[Floats], Nothing, &["($f < $f)", "(!($f >= $f))"]),
    (&[Doubles], Nothing, &["($g <= $g)"]),
];

#[rustfmt::skip]
const UNIFORM: &[Rule] = &[
    (&[Core], Nothing, &["($t + $t)", "($t * $t)", "($t ^ $t)", "($t >> $n)", "($t < $t ? $t : $t)"]),
    (&[Core], Kernel, &["(GROUP + $t)"]),
    (&[Tables], Nothing, &["in[$t & 255]"]),
];

#[rustfmt::skip]
pub const STATEMENTS: &[Rule] = &[
    (&[Core], Nothing, &["$v += $u;", "$v ^= $u;", "$v = $u;", "$v = $v * 33 + $u;", "p = $c;"]),
    (&[Core], Nothing, &["if ($c) {\n$B}", "if ($c) {\n$B} else {\n$B}", "if ($c) {\n$B} else if ($c) {\n$B}"]),
    (&[Wide], Nothing, &["w += $w;", "x = $w;"]),
    (&[Narrow], Nothing, &["e += $u;", "h = h * 3u + $u;", "h ^= (uchar)$u << 8;"]),
    (&[Vectors], Nothing, &["q += $q;", "q[$u & 3] = $u;", "q.xz = q.wy ^ $u;"]),
    (&[Floats], Nothing, &["f = $f;"]),
    (&[Doubles], Nothing, &["g = $g;"]),
    (&[Loops], Nothing, &["for (uint i@ = 0, n@ = $u % 5; i@ < n@; i@++) {\n$L}", "for (uint i@ = 0; i@ < $t % 4; i@++) {\n$L}",
        "{ uint i@ = 0; do {\n$L} while (++i@ < 4 && $c); }", "for (uint i@ = $u & 15; i@; i@ >>= 1) {\n$L}"]),
    (&[Loops], Nothing, &["_Pragma(\"nounroll\") for (uint i@ = 0; i@ < 4; i@++) {\n$L}",
        "for (uint i@ = 0;; i@++) {\nif (i@ == 5 || $c) { $v += i@; break; }\n$L}"]),
    (&[Strides], Nothing, &["ROLLED for (uint i@ = 511 - $t % 8; i@ < 512; i@++) {\n$v += in[i@];\n$B}",
        "ROLLED for (int i@ = $u & 15; i@ >= 0; i@ -= 3) $v = $v * 3 + in[i@];",
        "ROLLED for (uint i@ = ~($t % 4); i@ != 3; i@++) $v += in[i@ + 509] * $u;",
        "ROLLED for (global const uint *r@ = in + ($u & 127); r@ < in + 512; r@ += 128) {\n$v ^= *r@;\n$B}"]),
    (&[Strides], Nothing, &["ROLLED for (uint i@ = $u & 3; i@ < 4; i@++) q += ((global const uint4 *)in)[124 + i@];",
        "ROLLED for (long i@ = 2047 - $t % 3; i@ > 0; i@ -= 700) $v += ((global const uchar *)in)[i@];",
        "ROLLED for (uint i@ = 0; i@ < $t % 4 + 2; i@++) {\nw += x - $u;\nif ($c) x -= w;\n$L}",
        "ROLLED for (ulong i@ = 0xfffffffe - ($u & 1); i@ < 0x100000002; i@++) {\nx += i@ + $w;\n$B}"]),
    (&[Strides], Writing, &["ROLLED for (uint i@ = $t % 8; i@ < 8; i@++) own[i@] += $u;",
        "ROLLED for (int i@ = 31; i@ >= 0; i@ -= 8 + $n) ((global uchar *)own)[i@] ^= $u;"]),
    (&[Strides, Lds], Together, &[
        "for (uint i@ = 512; i@; i@ /= 2) {\nbarrier();\nif (item < i@ && item + i@ < ITEMS) shared[4 * item] += shared[4 * (item + i@)];\n}\nbarrier();",
        "ROLLED for (uint i@ = 1; i@ < ITEMS; i@ *= 2) {\nbarrier();\nushort o@ = item >= i@ ? halves[item - i@] : 0;\nbarrier();\nhalves[item] += o@;\n}"]),
    (&[Core], Loop, &["if ($c) break;", "if ($c) continue;", "if ($c) {\n$Bbreak;\n}"]),
    (&[Switches], Nothing, &["switch ($u % 6) {\ncase 0:\n$Bbreak;\ncase 1:\n$Bcase 4:\n$Bbreak;\ndefault:\n$B;}",
        "switch ($t & 3) {\ncase 1:\n$Bcase 2:\n$Bbreak;\ncase 3:\n$B;}",
        "switch ($u & 7) { case 0: a = 9; break; case 1: a = 77; break; case 2: a = 5; break; case 5: a = 1234; break; case 6: a = 2; }"]),
    // clang 22 miscompiles a cycle with several entries inside another, so these have one each.
    (&[Gotos], Nothing, &[
        "{ uint i@ = 0; if ($c) goto b@;\na@:\n$Bb@:\n$Bif (++i@ < 4 && $c) goto a@;\n}",
        "{ uint i@ = 0; if ($c) goto b@; if ($c) goto c@;\na@:\n$Bb@:\n$Bif ($c) goto z@;\nc@:\n$Bif (++i@ < 4) goto a@;\nz@:; }",
        "{ uint i@ = 0; if ($t & 1) goto b@;\na@:\n$Bb@:\n$Bif (++i@ < $t % 4) goto a@;\n}",
        "for (uint i@ = 0; i@ < 3; i@++) for (uint j@ = $u & 3; j@; j@--) {\n$Bif ($c) goto z@;\n}\n$Bz@:;"]),
    (&[Returns], Ending, &["if ($c) { own[0] += DIGEST; return; }", "if ($c) return;"]),
    (&[Returns], Function, &["if ($c) return $u;"]),
    (&[Arrays], Nothing, &["array[$u % 12] += $u;", "array[$t % 12] = $u;", "((uchar *)array)[$u % 48] = $u;", "((ushort *)array)[$u % 24] ^= $u;"]),
    (&[Arrays, Packed], Nothing, &["((Packed *)((char *)array + ($u & 15)))->wide = $w;", "((Packed *)((char *)array + $n))->word += $u;"]),
    (&[Global], Writing, &["own[$u & 7] += $u;", "own[$n] = $u;", "((global uchar *)own)[$u & 31] = $u;", "((global uint4 *)own)[1] ^= $q;",
        "((global ushort *)own)[$n] = $u;"]),
    (&[Global, Packed], Writing, &["((global Packed *)own)->word += $u;", "((global Packed *)own)->wide ^= $w;", "((global Packed *)own)->quad = $q;"]),
    (&[Lds], Writing, &["shared[4 * item + ($u & 3)] += $u;", "shared[4 * item + $n % 4] = $u;", "halves[item] = $u;",
        "((LOCAL ulong *)shared)[2 * item + 1] += $w;", "((LOCAL uchar *)shared)[16 * item + ($u & 15)] = $u;"]),
    (&[Lds, Packed], Writing, &["((LOCAL Packed *)&shared[4 * item])->word ^= $u;", "((LOCAL Packed *)&shared[4 * item])->wide += $w;"]),
    (&[Lds], Together, &["barrier();\n{\n$R}\nbarrier();", "barrier();\na += shared[$u % (4 * ITEMS)] + counts[$n % 4];\n{\n$R}\nbarrier();"]),
    (&[Core], Together, &["s = s * 5 + $t;", "t ^= $t;", "if ($t & 1) {\n$T} else {\n$T}", "for (uint i@ = 0, n@ = $t % 4; i@ < n@; i@++) {\n$U}"]),
    (&[Atomics], Kernel, &["ATOMIC(fetch_add, &totals[$u & 3], $u);", "ATOMIC(fetch_xor, &totals[4], $u);", "ATOMIC(fetch_or, &totals[5], 1u << $u);",
        "ATOMIC(fetch_max, &totals[6], $u);", "ATOMIC(fetch_min, (global int *)&totals[7], (int)$u);", "ATOMIC(fetch_sub, &totals[0], $t);",
        "ATOMIC(fetch_add, (global ulong *)&totals[8], $w);", "ATOMIC(fetch_max, (global long *)&totals[10], (long)$w);",
        "ATOMIC(fetch_add, (global float *)&totals[12], (float)($u & 3));", "ATOMIC(fetch_add, (global uchar *)&totals[13] + ($u & 3), (uchar)$u);"]),
    (&[Atomics, Global], Writing, &["$v += ATOMIC(fetch_add, &own[$u & 7], $u);", "$v ^= ATOMIC(exchange_n, &own[$n], $u);",
        "$v += SWAP_IF(&own[1], $c ? own[1] : $u, $u);", "w += ATOMIC(fetch_and, (global ulong *)own + 1, $w);"]),
    (&[Atomics, Lds], Writing, &["ATOMIC(fetch_add, &counts[$u & 1], $u);", "ATOMIC(fetch_max, &counts[2], $u);", "ATOMIC(fetch_xor, &counts[3], $u);",
        "$v += ATOMIC(fetch_min, &shared[4 * item + 2], $u);", "$v += SWAP_IF(&shared[4 * item], $c ? shared[4 * item] : $u, $u);",
        "x ^= ATOMIC(exchange_n, (LOCAL ulong *)shared + 2 * item, $w);"]),
    (&[Core], Function, &["mine[$u & 3] += $u;", "((uchar *)mine)[$u & 15] = $u;"]),
    (&[Calls], Callee, &["$v += $F($u, $w, $P, in, $t, s);", "$v = $F($u, w, $P, in, s, t);"]),
    (&[Calls, Returns], Function, &["if ($c) { Record r@ = turn((Record){{a, b, c, d, $u}, $w}, $u); return r@.words[1] + fold(r@.wide); }"]),
    (&[Calls, Pointers], Kernel, &["$v += ($c ? (Function)$F : (Function)$F)($u, $w, $P, in, s, t);",
        "$v ^= functions[$u % 3]($u, x, $P, in, t, s);", "$v += functions[$t % 3]($u, x, $P, in, t, s);"]),
    (&[Pointers], Nothing, &["($P)[$u & 3] += $u;", "$v += ($P)[$n % 4];", "ATOMIC(fetch_add, $P, $u);"]),
];

/// Generic pointers, whose address space may differ between work-items.
#[rustfmt::skip]
pub const POINTERS: &[Rule] = &[
    (&[Core], Nothing, &["(uint *)array", "(uint *)(array + ($u & 7))"]),
    (&[Core], Nothing, &["($c ? $P : $P)"]),
    (&[Core], Function, &["mine"]),
    (&[Global], Writing, &["(uint *)(own + 4)"]),
    (&[Lds], Writing, &["(uint *)&shared[4 * item]"]),
];
