package policies

import (
	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/policies/batch"
	"github.com/joulegym/joulegym/policies/broker"
	"github.com/joulegym/joulegym/policies/consolidate"
	"github.com/joulegym/joulegym/policies/enacloud"
	"github.com/joulegym/joulegym/policies/gpus"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/aware"
	"github.com/joulegym/joulegym/policies/learn/cmaes"
	"github.com/joulegym/joulegym/policies/learn/dqn"
	"github.com/joulegym/joulegym/policies/learn/ppo"
	"github.com/joulegym/joulegym/policies/meta"
	"github.com/joulegym/joulegym/policies/pabfd"
	"github.com/joulegym/joulegym/policies/routing"
	"github.com/joulegym/joulegym/policies/saving"
)

// Builtin returns a new registry of all that comes with joulegym.
func Builtin() *Registry {
	r := new(Registry).Add(
		Define("first-fit", "the first powered host that fits, else the first other", heuristic.FirstFit{PreferOn: true}, itself),
		Simple("best-fit", "the powered host left with the least free CPU, memory and GPU", heuristic.BestFit),
		Simple("worst-fit", "the powered host left with the most free CPU, memory and GPU", heuristic.WorstFit),
		Simple("least-power", "the host whose draw rises least, waking included", heuristic.LeastPower),
		Simple("balance-fit", "the host whose NUMA nodes are most out of balance", heuristic.BalanceFit),
		Simple("dot-product", "the powered host whose free resources best match the VM's shape", heuristic.DotProduct),
		Simple("round-robin", "the next host that fits, in turn", heuristic.RoundRobin),
		Simple("random", "any host that fits", heuristic.Random),
		Simple("even-fit", "the host left with the least and most even room, powered or not", routing.EvenFit),

		Simple("fgd", "the host and GPU whose fragmentation rises least, after Weng et al.", gpus.FGD),
		Define("pwr", "the host and GPU whose draw rises least, after Lettich et al.; fgd mixes in FGD's score", gpus.Options{}, gpus.PWR),
		Simple("gpu-best-fit", "the host left with the least free CPU and GPU", gpus.BestFit),
		Simple("gpu-packing", "a GPU in use, else a host with one in use, else the smallest host", gpus.Packing),

		Define("enacloud", "keeps few hosts on by migrating at each arrival, departure and resize", enacloud.Defaults(), enacloud.New),
		Define("pabfd", "Beloglazov and Buyya's consolidation, with any of its detectors and selectors", pabfd.Defaults(), pabfd.New),
		Define("consolidate", "packs by each VM's learned mean and variance, and migrates where that pays", consolidate.Defaults(), consolidate.New),

		Define("fcfs", "admits jobs in order of arrival, with EASY backfilling", batch.Defaults(), batch.FCFS),
		Define("sjf", "the same, by the shortest estimate", batch.Defaults(), batch.SJF),
		Define("saf", "the same, by the least estimate times cores", batch.Defaults(), batch.SAF),
		Define("f1", "the same, by Carastan-Santos and de Camargo's fitted function", batch.Defaults(), batch.F1),
		Define("wfp3", "the same, by cores times the cube of wait over estimate", batch.Defaults(), batch.WFP3),
		Define("unicep", "the same, by wait over estimate and the logarithm of cores", batch.Defaults(), batch.UNICEP),

		Define("timeout", "stops what has been idle for a time; without options, as the scenario's agent does", saving.Timeout{}, itself),
		Define("planned", "timeout, but hosts wake just in time for the queue, and jobs hold none meanwhile", saving.Planned{}, itself),
		Define("spare", "keeps spare hosts awake, and stops idle VMs at once on under-filled hosts", saving.SpareDefaults(), itself),
		Define("clairvoyant", "a yardstick for placement and power, which needs true_lifetimes", saving.ClairvoyantDefaults(), saving.Clairvoyant.Policy),
		Simple("performance", "runs every host at full speed", saving.Performance),
		Simple("powersave", "runs every host at its slowest level", saving.Powersave),
		Define("ondemand", "sets each host's level in proportion to its load, and to full speed above up", saving.OnDemand(), itself),

		Define("broker", "routes each job to the site where it should end soonest, by periodic reports", broker.Defaults(), broker.New),
		Define("carbon-aware", "the broker that moves jobs to cleaner sites and hours, within their deadlines", broker.CarbonAware(), broker.New),
		Simple("greedy", "sites admit by utility, and forward the rest at random", routing.Greedy),
		Define("fal-local", "sites learn what to admit, and forward at random", routing.Defaults().Local, routing.LearnLocal),
		Define("fal-routing", "sites admit by utility, and learn where to forward", routing.Defaults().Forwarding, routing.LearnRouting),
		Define("fal", "sites learn what to admit and where to forward, after Zhang et al.", routing.Defaults(), routing.LearnBoth),
		Define("q-routing", "fal-routing with plain Q-learning", routing.QDefaults(), routing.LearnRouting),
		Define("threshold", "fal-routing, but a busy site admits only the richest type of task", routing.ThresholdDefaults(), routing.AdmitBelow),
		Simple("central", "admits by utility to all sites' hosts as one pool, with no delay", routing.Central),

		Define("metascheduler", "gives each component of an application the site that makes it end soonest", meta.Options{}, meta.Metascheduler),
		Define("single-site", "runs all of an application at the one site where it ends soonest", meta.Options{}, meta.SingleSite),

		builtinLearner(cmaes.Algorithm()),
		builtinLearner(ppo.Algorithm()),
		builtinLearner(dqn.Algorithm()),
		builtinLearner(aware.Algorithm()),
		builtinLearner(routing.Algorithm()),

		builtinAgent[agents.IdleShutdown]("idle_shutdown", "stops idle VMs, and powers down empty hosts"),
		builtinAgent[recovery.Monitor]("monitor", "resubmits the jobs of hosts that have stopped reporting"),
		builtinAgent[recovery.Sentinel]("sentinel", "takes snapshots of each process, and resumes it from them after a failure"),
	)
	for _, o := range env.Objectives() {
		r.Add(DefineObjective(o.Name, o.Doc, o.Value))
	}
	return r.Add(each(features.Sets(), DefineFeatures)...)
}

// builtinLearner returns the entry of a learner whose options, if it has any, are a part of learn.Settings.
func builtinLearner(a learn.Algorithm) Entry {
	return DefineLearner(a.Name, a.Doc, struct{}{}, func(struct{}) learn.Algorithm { return a })
}

// builtinAgent returns the entry of an agent whose exported fields are its settings.
func builtinAgent[T any, A interface {
	*T
	env.Agent
	SetDefaults()
}](name, doc string) Entry {
	var defaults T
	A(&defaults).SetDefaults()
	return DefineAgent(name, doc, defaults, func(settings T) A { return &settings })
}

// itself builds a policy that is nothing but its options.
func itself[P any](options P) P { return options }
