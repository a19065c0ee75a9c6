"""Start local jobs as forks of one process that has already loaded the libraries.

Most of a short job's time would go on imports. So a local run keeps a fork server, and each
`python -m hodgerank stage` is its client. The client sends its arguments, folder, environment and
standard streams, and ends as the fork does, so the rule's shell sees an ordinary command. Each job
is still a process of its own, and leaves nothing behind for the next.

Where there is no server, as on a cluster or off Linux, the command runs the job itself.
"""

ADDRESS = "HODGERANK_FORK_SERVER"  # the variable that holds the path of the server's socket
STREAMS = [0, 1, 2]
INTERRUPT = b"!"  # the client sends this at Ctrl-C
