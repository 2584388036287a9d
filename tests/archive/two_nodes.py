"""A Ray cluster of two nodes on loopback. Prints its address and the nodes' process ids; ends with stdin."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_log_monitor": False}
    cluster = Cluster(True, head_node_args=node | {"include_dashboard": False, "no_monitor": True})
    nodes = [cluster.head_node, cluster.add_node(**node)]
    print(cluster.address, *(each.all_processes["raylet"][0].process.pid for each in nodes), flush=True)
    sys.stdin.read()
    cluster.shutdown()
