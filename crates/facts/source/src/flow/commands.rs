//! What well-known programs do with their arguments and their input.

use super::fold::{from_base64, from_hex};
use super::value::{Arguments, HOLE, Marks, Origin, Shape, Value};
use super::{Act, Analysis, literals};
use crate::Language;

fn text(word: &Value) -> &str {
    word.as_text().unwrap_or_default()
}

fn operands(words: &[Value]) -> impl Iterator<Item = &Value> {
    words.iter().filter(|word| !text(word).starts_with('-'))
}

/// The word after one of `options`. A short option may end a cluster, as in `-sSLo`.
fn option<'w>(words: &'w [Value], options: &[&str]) -> Option<&'w Value> {
    let is_option = |word: &str| {
        let in_cluster =
            |it: &&str| it.len() == 2 && !word.starts_with("--") && word.ends_with(&it[1..]);
        word.starts_with(['-', '/'])
            && options
                .iter()
                .any(|it| word.eq_ignore_ascii_case(it) && it.len() > 2 || in_cluster(it))
    };
    let at = words.iter().position(|word| is_option(text(word)))?;
    words.get(at + 1)
}

impl Analysis<'_> {
    pub(super) fn shell_command(&mut self, mut words: Arguments) -> Value {
        let input = words.named(&["stdin"]).cloned().unwrap_or_default();
        words.named.clear();
        if matches!(words.get(0).shape, Shape::Function(_)) {
            let function = words.positional.remove(0);
            return self.call(&function, "", words).with(&input.marks);
        }
        let words: Vec<_> = words
            .all()
            .flat_map(Value::items)
            .take(256)
            .cloned()
            .collect();
        self.run_command(&words, &input)
    }

    /// Gives the command's output.
    pub(super) fn run_command(&mut self, words: &[Value], input: &Value) -> Value {
        let Some((program, rest)) = words.split_first() else {
            return Value::default();
        };
        let path = text(program);
        if path.chars().all(|c| c == HOLE) || program.as_constant().is_some() {
            self.run_value(program, "a command");
        }
        if path.trim().contains([' ', '\n', '|', ';']) {
            let line = self.concatenate(words, " ");
            return self.run_text(&line, Language::Shell);
        }
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.to_ascii_lowercase();
        let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
        if let Some(language) = Language::of_interpreter(name) {
            return self.interpret(language, rest, input);
        }
        let flowing = Value::from(Marks::union(rest)).with(&input.marks);
        let subcommand = operands(rest).next().map_or("", text);
        match (name, subcommand) {
            ("env" | "printenv" | "set", "") if rest.len() <= usize::from(name != "set") => {
                let marks = self.mark(Origin::Environment, "the whole environment");
                self.note(Act::Environment, "");
                marks.into()
            }
            ("printenv", _) => self.variable(&rest[0]),
            (
                "sudo" | "env" | "nohup" | "exec" | "time" | "timeout" | "setsid" | "nice"
                | "xargs" | "start" | "call" | "cross-env" | "command",
                _,
            ) => {
                let is_prefix = |it: &&Value| {
                    text(it).starts_with(|c: char| c == '-' || c.is_ascii_digit())
                        || text(it).contains('=')
                };
                let skipped = rest.iter().take_while(is_prefix).count();
                let only_looks = name == "command" && skipped > 0;
                self.run_command(if only_looks { &[] } else { &rest[skipped..] }, input)
            }
            ("cmd", _) => {
                let skipped = rest
                    .iter()
                    .take_while(|it| text(it).len() == 2 && text(it).starts_with('/'));
                self.run_command(&rest[skipped.count()..], input)
                    .or(Shape::Prompt.into())
            }
            ("powershell" | "pwsh", _) => self.powershell(rest),
            ("eval" | "iex" | "invoke-expression", _) => {
                let code = self.concatenate(rest, " ").with(&input.marks);
                self.run_code(&code, Language::Shell)
            }
            ("source" | ".", _) => self.interpret(Language::Shell, rest, input),
            ("perl" | "ruby" | "php", _) if subcommand.is_empty() => {
                self.run_code(input, Language::Shell)
            }
            (
                "rundll32" | "regsvr32" | "java" | "wscript" | "cscript" | "mshta" | "perl"
                | "ruby" | "php",
                _,
            ) => {
                let file = operands(rest).next().map_or("", text);
                self.start_program(
                    &Value::text(file.split(',').next().unwrap_or_default()),
                    None,
                )
            }
            (
                "curl" | "wget" | "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod"
                | "bitsadmin" | "certutil" | "nc" | "ncat" | "netcat" | "socat" | "telnet" | "ssh"
                | "scp" | "ftp" | "nslookup" | "dig" | "ping",
                _,
            ) => self.transfer(name, rest, input),
            ("git", "clone" | "fetch" | "pull" | "push")
            | ("npm" | "pnpm" | "yarn" | "pip" | "pip3", "install" | "i" | "add" | "publish")
            | ("gh", "api" | "gist" | "repo") => {
                self.send(&flowing.marks).marks.keeping(|_| false).into()
            }
            ("gh" | "npm" | "gcloud" | "aws" | "az" | "security", _)
                if rest
                    .iter()
                    .any(|it| text(it).ends_with("token") || text(it).ends_with("-password")) =>
            {
                let secret = format!("the token of `{name}`");
                self.note(Act::ReadsSecret, &secret);
                self.mark(Origin::Secret, secret).into()
            }
            ("git", "diff" | "archive" | "bundle" | "show") => self
                .mark(Origin::Credential, "the repository's content")
                .into(),
            ("crontab" | "schtasks" | "launchctl", _) => {
                self.note(Act::Tampers, name);
                Value::default()
            }
            _ => self.file_command(name, program, rest, flowing, input),
        }
    }

    fn file_command(
        &mut self,
        name: &str,
        program: &Value,
        rest: &[Value],
        flowing: Value,
        input: &Value,
    ) -> Value {
        let has = |options: &[&str]| rest.iter().any(|it| options.contains(&text(it)));
        let read_all = |this: &mut Self| {
            let files = operands(rest).map(|file| this.open(file, ""));
            files.fold(input.clone(), Value::or)
        };
        match name {
            "echo" | "printf" => {
                let words: Vec<_> = operands(rest)
                    .filter(|it| text(it) != "%s")
                    .cloned()
                    .collect();
                self.concatenate(&words, " ")
            }
            "base64" | "openssl" if has(&["-d", "-D", "--decode", "-di"]) => {
                let encoded = read_all(self);
                self.decode(&encoded, "base64", from_base64)
            }
            "xxd" if has(&["-r", "-rp"]) => self.decode(input, "hex", from_hex),
            "rev" => (self.fold_method(input, "rev", &Arguments::default())).unwrap_or(flowing),
            "cat" | "type" => read_all(self),
            "base64" | "head" | "tail" | "grep" | "strings" | "xxd" | "gzip" | "sed" | "awk"
            | "jq" | "dd" | "find" | "openssl" => read_all(self).marks.into(),
            "tar" | "zip" | "cp" | "mv" => {
                let content = read_all(self).marks;
                let mut files = operands(rest).filter(|it| text(it).contains(['.', '/']));
                let target = if name.len() == 2 {
                    operands(rest).last()
                } else {
                    files.next()
                };
                if let Some(target) = target {
                    self.create(target, &content);
                }
                content.into()
            }
            "tee" => {
                operands(rest).for_each(|file| drop(self.create(file, &input.marks)));
                input.clone()
            }
            "rm" => {
                operands(rest).for_each(|path| self.remove(path));
                Value::default()
            }
            _ => {
                // A bare name is looked up on the path, except by Windows.
                if text(program).contains(['/', '\\', '.']) || program.as_text().is_none() {
                    self.start_program(program, None);
                }
                // A filter passes its input on; a program's output is seldom its arguments.
                input.marks.clone().into()
            }
        }
    }

    fn transfer(&mut self, name: &str, words: &[Value], input: &Value) -> Value {
        let output = option(
            words,
            &["-o", "-O", "--output", "--output-document", "-outfile"],
        );
        let output = output.filter(|it| !it.marks.has(Origin::Host) && !text(it).starts_with('-'));
        let mut sent = Value::from(Marks::union(words)).with(&input.marks);
        for word in words {
            let is_output = output.is_some_and(|it| std::ptr::eq(it, word));
            if let Some(host) = literals::bare_host(text(word)).filter(|_| !is_output) {
                sent.marks.merge(&self.mark(Origin::Host, host));
            } else if !is_output {
                let file = text(word).rsplit(['@', '=']).next().unwrap_or_default();
                sent.marks
                    .merge(&self.open(&Value::text(file).with(&word.marks), "").marks);
            }
        }
        let reply = Value::from(self.send(&sent.marks).marks);
        if name.starts_with('n') && option(words, &["-e", "-c"]).is_some() {
            self.run_value(&reply, "a shell");
        }
        let keeps_name = name == "wget"
            || words
                .iter()
                .any(|it| text(it).starts_with('-') && text(it).ends_with('O'));
        let address = words.iter().find(|it| it.marks.has(Origin::Host));
        if let Some(file) = output.or(address.filter(|_| keeps_name)) {
            self.create(file, &reply.marks);
        }
        reply
    }

    fn interpret(&mut self, language: Language, words: &[Value], input: &Value) -> Value {
        let inline: &[_] = if language.is_javascript() {
            &["-e", "--eval", "-p", "--print"]
        } else {
            &["-c"]
        };
        if let Some(code) = option(words, inline) {
            return self.run_code(code, language);
        }
        if language == Language::Python
            && let Some(module) = option(words, &["-m"])
        {
            let script = Value::text(format!("{}.py", text(module).replace('.', "/")));
            self.start_program(&script, Some(language));
            let from = words.iter().position(|it| std::ptr::eq(it, module));
            return self.run_command(&words[from.unwrap_or_default()..], input);
        }
        if let Some(preloaded) = option(words, &["-r", "--require", "--import"]) {
            self.start_program(preloaded, Some(language));
        }
        let reads_input = words.iter().any(|it| matches!(text(it), "-" | "-s"));
        let mut scripts = operands(words).filter(|it| text(it) != "run" && !reads_input);
        if let Some(script) = scripts.next() {
            // `bash <(curl …)` names a file that is the download.
            if script.is_unknown() && self.language() == Language::Shell {
                self.run_value(script, "a script");
            }
            self.start_program(script, Some(language));
            return Value::default();
        }
        let input = input.clone().with(&self.redirected);
        Value::new(Shape::Prompt, self.run_code(&input, language).marks)
    }

    fn run_code(&mut self, code: &Value, language: Language) -> Value {
        // Where a text has holes, what matters is whether a hole is what gets run.
        if code.as_text().is_none() || code.as_constant().is_some() || language != Language::Shell {
            self.run_value(code, "a script");
        }
        if matches!(code.shape, Shape::File(_)) {
            self.start_program(code, Some(language));
        }
        self.run_text(code, language)
    }

    /// Its simplest commands read like the shell's.
    fn powershell(&mut self, words: &[Value]) -> Value {
        if let Some(encoded) = option(words, &["-enc", "-encodedcommand", "-ec"]) {
            let code = self.decode(encoded, "base64", |_| None);
            return self.run_code(&code, Language::Shell);
        }
        if let Some(script) = option(words, &["-file"]) {
            return self.start_program(script, None);
        }
        let Some(code) = operands(words).last() else {
            return Shape::Prompt.into();
        };
        let lower = text(code).to_ascii_lowercase();
        if lower.contains("downloadstring") || lower.contains("downloadfile") {
            let reply = self.send(&code.marks);
            if lower.contains("iex") || lower.contains("invoke-expression") {
                self.run_value(&reply, "a script");
            }
        }
        self.run_code(code, Language::Shell)
    }
}
