use respcheck::internals::check::plan::{Action, Request, Step};
use respcheck::internals::check::script::Script;

fn survives(script: &Script) -> bool {
    let text = script.to_string();
    text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n'))
        && Script::parse(text.as_bytes()).is_ok_and(|again| again == *script)
}

fn argv(arguments: impl IntoIterator<Item = Vec<u8>>) -> Vec<Vec<u8>> {
    [b"DEL".into()].into_iter().chain(arguments).collect()
}

#[test]
fn any_arguments_survive_as_text() {
    fn law(arguments: Vec<Vec<u8>>) -> bool {
        // Random bytes seldom put the syntax's own characters side by side.
        const SYNTAX: &[u8] = b"\"'\\ #!>xn0\r\n";
        let syntax = |bytes: &Vec<u8>| {
            bytes.iter().take(4).map(|&byte| SYNTAX[usize::from(byte) % SYNTAX.len()]).collect()
        };
        let plan = vec![
            Step::send(0, argv(arguments.iter().map(syntax))),
            Step::send(0, argv(arguments.iter().take(4).cloned())),
        ];
        survives(&Script::new(plan))
    }
    crate::check(law as fn(_) -> _);
}

#[test]
fn clients_clock_steps_and_slots_survive_as_text() {
    fn law(steps: Vec<(u8, i32, Option<u16>, Option<u64>)>, tries: u8) -> bool {
        let step = |(choice, number, slot, estimates): (u8, i32, Option<u16>, _)| {
            let action = match choice % 5 {
                0 => Action::Advance(number.into()),
                1 => Action::Disconnect,
                2 => Action::Audit,
                _ => Action::Send(Request {
                    argv: argv([number.to_string().into()]),
                    saves: slot,
                    uses: Vec::from_iter(slot.map(|slot| (1, slot / 2))),
                    repeats: number < 0,
                    estimates,
                }),
            };
            Step { client: usize::from(choice % 3), action }
        };
        let plan = steps.into_iter().map(step).collect();
        survives(&Script { tries: u32::from(tries) + 1, ..Script::new(plan) })
    }
    crate::check(law as fn(_, _) -> _);
}
