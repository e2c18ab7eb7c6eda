package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const ordersState = `{"version": 4, "resources": [
{"type": "google_sql_database_instance", "name": "main", "instances": [{"attributes": {"project": "acme-prod", "name": "orders"}}]},
{"type": "google_sql_database_instance", "name": "ro", "instances": [{"attributes": {"project": "acme-prod", "name": "orders-ro", "master_instance_name": "orders"}}]},
{"type": "google_sql_database", "name": "shop", "instances": [{"attributes": {"project": "acme-prod", "instance": "orders", "name": "shop"}}]},
{"type": "google_sql_user", "name": "app", "instances": [{"attributes": {"project": "acme-prod", "instance": "orders", "name": "app"}}]}]}`

func (w *world) stateFile(text string) string {
	path := filepath.Join(w.t.TempDir(), "terraform.tfstate")
	w.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAnIncidentIsHandedBackInOneBlock(t *testing.T) {
	w := withShop(t, retained+withLogs)
	w.addReplica("orders-ro", "orders")
	w.drop("/orders-ro")
	w.drop("/orders")
	w.create("orders", "")
	key, state := w.deletionOf(orders).Key, w.stateFile(ordersState)
	w.wantRefused("is not Terraform state", "--incident", key, "--run", "--yes", "--terraform", w.stateFile("{}"))

	for _, args := range [][]string{{"--incident", key}, {"--incident", key, "--run", "--yes"}, {"--incident", key}, {orders, "--alert", key}} {
		said := w.holdfast(0, append([]string{"recover", "--terraform", state}, args...)...)
		if strings.Count(said, "\nimport {") != 4 || strings.Count(said, "\nremoved {") != 3 || !strings.Contains(said, `master_instance_name = "orders-restored-`) {
			t.Errorf("recover %v said:\n%s", args, said)
		}
	}
}

func TestALoneChildIsHandedBack(t *testing.T) {
	for id, lose := range map[string]loss{"projects/acme-prod/instances/orders/databases/shop": lostDatabase, "acme-prod/orders/app": lostUser} {
		t.Run(filepath.Base(id), func(t *testing.T) {
			w, args, _ := lose(t)
			args = append(args, "--terraform", w.stateFile(ordersState))
			ran := w.recover(0, append(args, "--run", "--yes")...).Terraform
			if strings.Count(ran, "import {") != 1 || !strings.Contains(ran, `id = "`+id+`"`) {
				t.Errorf("it printed:\n%s", ran)
			}
			if later := w.recover(0, args...).Terraform; later != ran {
				t.Errorf("afterwards it printed:\n%s", later)
			}
		})
	}
}

func TestARebuildAlwaysWarnsOfTheNodeCount(t *testing.T) {
	for ref, path := range map[string]string{shopCluster: "/shop", shopCluster + "/pools/web": "/shop/nodePools/web"} {
		t.Run(filepath.Base(ref), func(t *testing.T) {
			w, args, _ := lostInGKE(ref, path)(t)
			said := w.holdfast(0, append([]string{"recover"}, args...)...)
			if !strings.Contains(said, "lifecycle { ignore_changes = [initial_node_count] }") || !strings.Contains(said, "--terraform STATE") {
				t.Errorf("it said:\n%s", said)
			}
		})
	}
}

func TestTheCommandThatFinishesARunKeepsItsStateFile(t *testing.T) {
	for _, name := range []string{"alone", "incident"} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop("/orders")
			file, args := w.stateFile(ordersState), []string{orders}
			if name == "incident" {
				args = []string{"--incident", w.deletionOf(orders).Key}
			}
			w.wantText(w.killedAfter("/restoreBackup", append(args, "--terraform", file)...), "--run --terraform "+file)
		})
	}
}
