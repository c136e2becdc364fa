;; Loaded ahead of the project's own runner. When that calls `run-tests`, it has chosen its namespaces
;; and tests, and this takes over and runs them once for each request.
(doseq [part ["probe.clj" "libraries.clj" "loader.clj"]]
  (load-file (str (.getParent (java.io.File. ^String *file*)) "/" part)))

(ns ubtui.server
  (:require [clojure.edn :as edn]
            [clojure.java.io :as io]
            [clojure.stacktrace :as stacktrace]
            [clojure.string :as string]
            [clojure.test :as test]
            [ubtui.libraries :as libraries]
            [ubtui.loader :as loader]
            [ubtui.probe :as probe])
  (:import (clojure.lang Agent)
           (java.util Locale Properties TimeZone)
           (java.util.concurrent ThreadPoolExecutor)))

(def ^:private run-tests test/run-tests)
(def ^:private unseen (loader/loaded-unseen))
(def ^:private start (atom {:paths [] :libraries {}}))
(def ^:private builds (atom {}))
(def ^:private ^:dynamic *in-test* false)

(defn- json [value]
  (cond
    (map? value) (str "{" (string/join "," (for [[k v] value] (str (json (name k)) ":" (json v)))) "}")
    (string? value) (str \" (string/replace value #"[\x00-\x1f\"\\]" #(format "\\u%04x" (int (first %)))) \")
    :else (str value)))

(defn- follow-runner
  "Notes the files that the runner loads, and tells its changes to libraries from the project's."
  [path work]
  (if (or (:serving @start) (pos? @probe/loading))
    (work)
    (do (libraries/accept-since (:libraries @start))
        (work)
        (swap! start #(assoc % :paths (conj (:paths %) path) :libraries (libraries/snapshot))))))

(defn- tests-in [namespaces]
  (filter (comp :test meta) (mapcat (comp vals ns-interns) namespaces)))

(defn- name-of [test-var] (subs (str test-var) 2))

(defn- watched
  "After a failure it skips the other tests, so that fixtures still clear up."
  [test-var stop?]
  (let [failed (atom false)]
    (fn [each]
      (cond
        *in-test* (test-var each)
        (or (probe/overran?) (and stop? @failed)) nil
        :else (do (probe/enter-test (name-of each))
                  (binding [*in-test* true] (test-var each))
                  (probe/enter-test "")
                  (when-not (test/successful? (or (some-> test/*report-counters* deref) {}))
                    (reset! failed true)))))))

(defn- run-chosen [only stop?]
  (let [{:keys [namespaces tests]} @start
        [namespaces tests] (if (empty? only) [namespaces tests] [[(symbol (namespace (symbol only)))] #{only}])]
    (doseq [each (tests-in namespaces) :when (not (tests (name-of each)))]
      (alter-meta! each dissoc :test))
    (binding [test/test-var (watched test/test-var stop?)]
      (apply run-tests namespaces))))

(defn- build-for
  "What runs at load can bear on how any later form compiles, through a macro or a constant."
  [{:keys [number makes-class] :as mutant} recompile?]
  (let [{:keys [unmutated latest]} @builds
        all? (or recompile?
                 (and mutant (or makes-class (probe/runs-at-load? number) (:direct-linking *compiler-options*))))]
    (cond
      (and mutant (not recompile?) (= number (:number (:mutant latest)))) latest
      all? {:mutant mutant}
      :else (assoc unmutated :mutant mutant))))

(defn- attempt
  "Returns what kept the tests from a result, if anything did."
  [task only stop?]
  (try (run! load (:paths @start))
       (when (= task "test")
         (run-chosen only stop?))
       ""
       (catch Throwable error
         (stacktrace/print-throwable (stacktrace/root-cause error))
         (if (loader/refused? error) "refused" "thrown"))))

(defn- threads
  "Of every group, since the one that waits for a child process is the system's."
  []
  (let [groups (iterate #(.getParent ^ThreadGroup %) (.getThreadGroup (Thread/currentThread)))
        ^ThreadGroup root (last (take-while some? groups))
        ^"[Ljava.lang.Thread;" found (make-array Thread (+ 16 (.activeCount root)))]
    (set (take (.enumerate root found) found))))

(defn- at-work? [^Thread thread]
  (let [title (.getName thread)]
    (and (not (.startsWith title "clojure-agent-send"))
         (or (not (.isDaemon thread))
             (.startsWith title "process reaper")
             (= Thread$State/RUNNABLE (.getState thread))))))

(defn- spent? [threads-before]
  (let [busy? (fn [^ThreadPoolExecutor pool] (or (.isShutdown pool) (pos? (.getActiveCount pool))))
        pools (filter #(instance? ThreadPoolExecutor %) [Agent/soloExecutor Agent/pooledExecutor])]
    (boolean (or (some busy? pools) (some at-work? (remove threads-before (threads)))))))

(defn- keeping-settings [work]
  (let [^Properties properties (.clone (System/getProperties))
        locale (Locale/getDefault)
        zone (TimeZone/getDefault)]
    (try (work)
         (finally (System/setProperties properties)
                  (Locale/setDefault locale)
                  (TimeZone/setDefault zone)))))

(defn- answer [[task only stop? recompile? [number file line makes-class]]]
  (let [mutant (when number {:number number :file file :line line :makes-class makes-class :due true})
        output (java.io.StringWriter.)
        threads-before (threads)]
    (loader/start-over (build-for mutant recompile?))
    (probe/begin)
    (let [trouble (with-bindings (assoc (get-thread-bindings) #'*out* output #'*err* output #'test/*test-out* output)
                    (keeping-settings #(attempt task only stop?)))]
      (probe/end (:steps @start))
      (when-not recompile?
        (swap! builds assoc (if mutant :latest :unmutated) (loader/current-build)))
      {:trouble trouble :output (str output) :overran (probe/overran?) :spent (spent? threads-before)})))

(defn- serve [namespaces]
  (libraries/accept-since (:libraries @start))
  (swap! start assoc
         :serving true
         :steps (probe/steps)
         :namespaces namespaces
         :tests (set (map name-of (tests-in namespaces))))
  (swap! builds assoc :unmutated (loader/current-build))
  (with-open [requests (io/reader (io/file (System/getenv "UBTUI_CHANNEL") "requests"))
              answers (io/writer (io/file (System/getenv "UBTUI_CHANNEL") "answers"))]
    (let [say #(doto ^java.io.Writer answers (.write (str (json %) "\n")) .flush)]
      (say {:steps (:steps @start) :unseen (string/join ", " unseen)})
      ;; A request's one value is an array, which reads as EDN too.
      (doseq [^String line (line-seq requests)]
        (say (answer (edn/read-string (subs line (.indexOf line "["))))))))
  (.halt (Runtime/getRuntime) 0))

(swap! libraries/excluded into (map the-ns '[ubtui.probe ubtui.libraries ubtui.loader ubtui.server]))
(alter-var-root #'load (constantly (fn [& paths] (run! #(loader/load-path follow-runner %) paths))))
(alter-var-root #'test/run-tests
                (constantly (fn [& namespaces]
                              (if (or (:serving @start) (pos? @probe/loading))
                                (apply run-tests namespaces)
                                (serve namespaces)))))
