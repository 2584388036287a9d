"""A Ray cluster of two nodes on loopback. Prints its address and the nodes' process ids; ends with stdin."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_log_monitor": False}
    # A dead node refuses at once, so it is missed within a second, while a slow one still has its timeout.
    config = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200, "enable_worker_prestart": False}
    config |= {"prestart_worker_first_driver": False, "enable_metrics_collection": False, "worker_niceness": 0}
    head = node | {"include_dashboard": False, "no_monitor": True, "_system_config": config}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    nodes = [cluster.head_node, cluster.add_node(**node)]
    print(cluster.address, *(each.all_processes["raylet"][0].process.pid for each in nodes), flush=True)
    sys.stdin.read()
    cluster.shutdown()
