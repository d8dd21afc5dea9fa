# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Stock programs on XRC, on-demand paging, device memory and timestamps."""

import pytest

from softhca.lab import programs

pytestmark = [pytest.mark.softhca_only, pytest.mark.reuse_devices]


def test_xsrq_pingpong(either_link):
    def command(device):
        return ["ibv_xsrq_pingpong", "-d", device.name, *device.gid_option("-g"), "-n", 20, "-e"]

    server = either_link.server
    jobs = programs.exchange(either_link, command(server),
                             [*command(either_link.client), server.ip4], programs.tcp_listener)
    assert all("success" in job.stdout for job in jobs)


@pytest.mark.parametrize("program, options", [
    ("ib_send_bw", ["-c", "XRC"]),
    ("ib_write_bw", ["--odp"]),
    pytest.param("ib_write_bw", ["-c", "XRC"], marks=pytest.mark.slow),
    pytest.param("ib_read_bw", ["-c", "XRC"], marks=pytest.mark.slow),
    pytest.param("ib_send_bw", ["--odp"], marks=pytest.mark.slow),
    pytest.param("ib_read_bw", ["--odp"], marks=pytest.mark.slow),
], ids=lambda value: "".join(value))
def test_perftest(either_link, program, options):
    assert programs.perftest(either_link, program, "-n", 20, *options)["iterations"] == 20


@pytest.mark.parametrize("options", [["-o"], ["-O", "-P"], ["-t"], ["-j"]], ids="".join)
def test_rc_pingpong(either_link, options):
    _, client = programs.pingpong(either_link, "rc", "-n", 20, *options)
    assert "20 iters in" in client.stdout
    assert ("Average receive completion clock cycles" in client.stdout) == ("-t" in options)
