//! The engine's glob matcher against the models'.

use respcheck::internals::engine::glob::matches;

use crate::check;

/// Few letters, so that patterns often match.
fn spell(choices: &[u8], alphabet: &[u8], len: usize) -> Vec<u8> {
    choices.iter().take(len).map(|&choice| alphabet[usize::from(choice) % alphabet.len()]).collect()
}

#[test]
fn the_matchers_agree() {
    fn law(pattern: Vec<u8>, texts: Vec<Vec<u8>>) -> bool {
        let pattern = spell(&pattern, b"aab[]^-\\**?", 1 + pattern.len() % 8);
        texts.iter().take(20).map(|text| spell(text, b"aaab]-\\", text.len() % 6)).all(|text| {
            matches(&pattern, &text) == respcheck_models::glob::matches(&pattern, &text)
        })
    }
    check(law as fn(_, _) -> _);
}

#[test]
fn an_escaped_text_matches_only_itself() {
    fn law(text: Vec<u8>, other: Vec<u8>) -> bool {
        let pattern: Vec<u8> = text.iter().flat_map(|&byte| [b'\\', byte]).collect();
        matches(&pattern, &text) && matches(&pattern, &other) == (text == other)
    }
    check(law as fn(_, _) -> _);
}

#[test]
fn odd_patterns() {
    for (pattern, matching, other) in [
        ("[c-a]", "b", "d"),
        ("[ab", "b", "["),
        ("[^", "x", ""),
        ("[A-]", "B", "-"),
        ("[\\]]", "]", "\\"),
        ("a\\", "a\\", "a"),
        ("*?", "a", ""),
    ] {
        for matcher in [matches, respcheck_models::glob::matches] {
            assert!(matcher(pattern.as_bytes(), matching.as_bytes()), "{pattern}");
            assert!(!matcher(pattern.as_bytes(), other.as_bytes()), "{pattern}");
        }
    }
}

/// A matcher that backtracks into every star would not finish this in a lifetime.
#[test]
fn many_stars_are_no_trap() {
    let (pattern, text) = ("a*".repeat(100) + "b", "a".repeat(300));
    for matcher in [matches, respcheck_models::glob::matches] {
        assert!(!matcher(pattern.as_bytes(), text.as_bytes()));
    }
}
