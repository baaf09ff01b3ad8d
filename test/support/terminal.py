"""A real pseudo-terminal with a program in it."""

import fcntl
import os
import select
import struct
import termios

from support.user import wait_until


class Terminal:
    def __init__(self, user, *argv, env=None):
        self.master, slave = os.openpty()
        self.unread = ""
        self.process = user.start(
            *argv,
            env={"TERM": "xterm", **(env or {})},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def type(self, text):
        os.write(self.master, text.encode())

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, text):
        """Reads up to the text, and gives what came before it."""

        def has_come():
            if text not in self.unread and select.select([self.master], [], [], 0.05)[0]:
                self.unread += os.read(self.master, 65536).decode(errors="replace")
            return text in self.unread

        try:
            wait_until(has_come)
        except (AssertionError, OSError) as problem:
            raise AssertionError(f"no {text!r} in {self.unread!r}") from problem
        earlier, _, self.unread = self.unread.partition(text)
        return earlier

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.master is not None:
            self.hang_up()
        self.process.kill()
        self.process.wait()
