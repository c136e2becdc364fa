(ns ubtui.probe
  "Notes the sites that run, and ends a run that is over its budget."
  (:require [clojure.java.io :as io]
            [clojure.string :as string])
  (:import (java.util Set)
           (java.util.concurrent ConcurrentHashMap)))

(def exchange (System/getenv "UBTUI_EXCHANGE"))

(def loading
  "How many of the project's files are being loaded."
  (atom 0))

(def ^:private ^Set reached (ConcurrentHashMap/newKeySet))
(def ^:private ^Set reached-at-load (ConcurrentHashMap/newKeySet))
(def ^:private counter (long-array 1))
(def ^:private events (atom []))
(def ^:private orders (volatile! {:recording true}))

(defn steps [] (aget ^longs counter 0))

(defn overran? [] (boolean (:overran @orders)))

(defn- elapsed [] (- (System/nanoTime) (long (:began @orders))))

(defn hit
  "Called at the start of each body and branch, with the numbers of the mutants in it."
  [sites]
  (let [{:keys [recording most-steps most-nanos]} @orders
        taken (aset ^longs counter 0 (inc (aget ^longs counter 0)))]
    (when (pos? (long @loading))
      (.add reached-at-load sites))
    (if recording
      (.add reached sites)
      (when (and (> taken (long most-steps)) (> (long (elapsed)) (long most-nanos)))
        (vswap! orders assoc :overran true)
        (throw (Error. "Over the step budget."))))))

(defn- numbers [sites] (mapcat #(re-seq #"\d+" %) sites))

(defn runs-at-load? [number] (boolean (some #(string/includes? % number) reached-at-load)))

(defn note [& words] (swap! events conj (string/join " " words)))

(defn- note-sites [sites] (run! #(note "site" %) (numbers sites)))

(defn enter-test
  "An empty name ends the test."
  [test-name]
  (note-sites reached)
  (.clear reached)
  (note "test" test-name (elapsed)))

(defn begin []
  (let [[number most-steps most-nanos] (map #(Long/parseLong %) (numbers [(slurp (io/file exchange "orders"))]))]
    (.clear reached)
    (aset ^longs counter 0 0)
    (reset! events ["start"])
    (vreset! orders {:recording (zero? number)
                     :most-steps most-steps
                     :most-nanos most-nanos
                     :began (System/nanoTime)})))

(defn end
  "Macros do not run again in code that is already compiled, so their steps and sites are added."
  [steps-to-compile]
  (enter-test "")
  (when (:recording @orders)
    (note-sites reached-at-load))
  (note "steps" (+ (steps) steps-to-compile))
  (when (overran?)
    (note "overrun"))
  (spit (io/file exchange "trace") (string/join "\n" @events)))
